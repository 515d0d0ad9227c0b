/** The annotations by which the library knows its objects, and users protect theirs. */
import type { ReleaseInput } from "../../protocol/input";
import { STACK_LABEL } from "../../protocol/release-input";
import { isNamedBy, Item } from "../cluster/item";

/** With the value "true", protects an object as an annotation or a label, and a cloud resource as a tag. */
export const KEEP = "kube-lifecycle/keep";
export const HELM_POLICY = "helm.sh/resource-policy";
export const HELM_RELEASE = "meta.helm.sh/release-name";
export const HELM_NAMESPACE = "meta.helm.sh/release-namespace";
/** The object's own key. Controllers copy annotations, and a copy is not ours. */
export const SELF = "kube-lifecycle/object";
/** The name of the stack whose ID is in `STACK_LABEL`. */
export const STACK_NAME = "kube-lifecycle/stack-name";
/** It was there before the stack. */
export const ADOPTED = "kube-lifecycle/adopted";
/** Holds a `Retention`. */
export const RETENTION = "kube-lifecycle/retention";

/**
 * Why an object has Helm's keep policy.
 * - `soft`: the library's "Keep". An uninstall reads the policy in any case, but an upgrade only in lower case.
 * - `held`: the library's "keep", which an upgrade and a rollback honour too.
 * - `dropped`: the same, on an object that has left its release.
 * - `own`: the chart or manifest asks for it.
 */
export type Retention = "soft" | "held" | "dropped" | "own";

export function hasKeepMark({ annotations, labels }: Pick<Item, "annotations" | "labels">): boolean {
  return [annotations[KEEP], labels[KEEP]].some((value) => String(value).toLowerCase() === "true");
}

/** Whether somebody has put Helm's keep policy in place of the library's. */
export function isKeptByHand({ annotations }: Item): boolean {
  return annotations[RETENTION] === "soft" && annotations[HELM_POLICY] === "keep";
}

/** The release that Helm last installed it with. */
export function releaseOf({ annotations }: Item): ReleaseInput | undefined {
  const { [HELM_NAMESPACE]: namespace, [HELM_RELEASE]: name } = annotations;
  return namespace && name ? { namespace, name } : undefined;
}

/** The ID of the stack that installed it. */
export function stackOf(item: Item): string | undefined {
  return isNamedBy(item.annotations[SELF] ?? "", item) ? item.labels[STACK_LABEL] : undefined;
}
