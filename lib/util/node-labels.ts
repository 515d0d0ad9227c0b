import { IConstruct } from "constructs";
import { checkPattern, fail, isKnown } from "./errors";
import { isOpaque } from "./tokens";

/** What a taint does to pods that do not tolerate it. */
export enum TaintEffect {
  /** Keeps new pods off the node. */
  NO_SCHEDULE = "NoSchedule",
  /** Keeps them off if they fit elsewhere. */
  PREFER_NO_SCHEDULE = "PreferNoSchedule",
  /** Also evicts running pods. */
  NO_EXECUTE = "NoExecute",
}

/** A taint on every node of a group or pool. */
export interface NodeTaint {
  /** Such as `example.com/gpu`. */
  readonly key: string;
  /**
   * What a toleration with the operator `Equal` must match.
   * @default - no value
   */
  readonly value?: string;
  /** What it does to pods that do not tolerate it. */
  readonly effect: TaintEffect;
}

const NAME = "[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?";
const KEY = new RegExp(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${NAME}$`);
const VALUE = new RegExp(`^(${NAME})?$`);
const RULE = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

/** Kubernetes' rules. `reserved` matches the keys that the cloud sets itself. */
export function checkNodeLabels(
  scope: IConstruct,
  labels: Record<string, string> | undefined,
  reserved?: RegExp,
): void {
  if (isOpaque(labels)) return;
  for (const [key, value] of Object.entries(labels ?? {})) {
    checkPair(scope, "label", key, value);
    if (isKnown(key) && reserved?.test(key)) {
      fail(scope, `The label "${key}" is reserved.`, 'Use a key of your own, such as "example.com/role".');
    }
  }
}

export function checkTaints(scope: IConstruct, taints: NodeTaint[] | undefined): void {
  if (isOpaque(taints)) fail(scope, "taints is a token.", "List each taint; its key and value may be tokens.");
  const seen = new Set<string>();
  for (const { key, value, effect } of taints ?? []) {
    checkPair(scope, "taint", key, value);
    if (!Object.values(TaintEffect).includes(effect)) {
      fail(scope, `The effect of taint "${key}" is ${JSON.stringify(effect)}.`, "Use a TaintEffect.");
    }
    if (seen.has(`${key}:${effect}`)) fail(scope, `The taint "${key}:${effect}" is given twice.`, "Remove one.");
    seen.add(`${key}:${effect}`);
  }
}

/** As the APIs of EKS and GKE spell it: NO_SCHEDULE for NoSchedule. */
export function effectConstant(effect: TaintEffect): string {
  return effect.replace(/\B[A-Z]/g, "_$&").toUpperCase();
}

function checkPair(scope: IConstruct, kind: string, key: string, value: string | undefined): void {
  checkPattern(scope, `A ${kind}'s key`, key, KEY, `${RULE}, after an optional "domain/"`);
  checkPattern(scope, `The value of ${kind} "${key}"`, value, VALUE, RULE);
}
