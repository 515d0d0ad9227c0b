/** Collects a cluster's changes over all stacks, and decides what of them may be shown. */
import { Change, FieldChange } from "../../protocol/diff";
import { fieldName, overlap, Step } from "../../protocol/patch-input";
import { DATA_KINDS } from "../../protocol/release-input";
import { Difference } from "../drift/compare";
import { Failure } from "../errors";
import { isHarmlessKind, SECRET } from "../gate/kinds";
import { Secrets } from "./secrets";

/**
 * Where each variant of an object differs from the planned one, and under `former`, where the live value may be secret.
 * The empty path stands for all of it.
 */
export type Dependence = Partial<Record<"random" | "unknown" | "secret" | "former", Step[][]>>;

export interface Finding extends Omit<Change, "stack" | "fields" | "data"> {
  readonly fields?: Difference[];
  readonly depends?: Dependence;
  /** What tells it from another change to the same object. */
  readonly aspect?: string;
}

/** Changes to other kinds that can cost data. */
const RISKY =
  /^spec\.(persistentVolumeClaimRetentionPolicy|ordinals)|^metadata\.(ownerReferences|(annotations|labels)\.(kube-lifecycle\/keep|helm\.sh\/resource-policy))/;

export class Report {
  stack: string = "";
  private readonly found = new Map<string, Finding & { stack: string }>();

  /** The last word on an object counts. */
  add(finding: Finding, stack: string = this.stack): void {
    this.found.set(keyOf(finding), { ...finding, stack });
  }

  has(finding: Finding): boolean {
    return this.found.has(keyOf(finding));
  }

  /** Runs a check of the deploy's. Returns undefined if that would stop the deploy. */
  async unlessRefused<T>(what: Partial<Finding>, check: () => Promise<T>): Promise<T | undefined> {
    try {
      return await check();
    } catch (error) {
      // What times out is this command's own failure.
      if (!(error instanceof Failure) || error.problem.includes(" timed out after ")) throw error;
      const reason = error.message.replace(/ Nothing was (changed|deleted)\./, "");
      this.add({ ...what, action: "block", reason, aspect: what.kind ? what.aspect : reason });
      return undefined;
    }
  }

  changes(secrets: Secrets): Change[] {
    const masked = (text: string | undefined): string | undefined => text && secrets.masked(text);
    return [...this.found.values()].map((finding) => {
      const { action, stack, construct, kind, namespace, name, reason, hook } = finding;
      const fields = finding.fields?.map((field) => shown(field, finding, secrets));
      return {
        action,
        stack,
        construct,
        kind,
        namespace: masked(namespace),
        name: masked(name),
        reason: masked(reason),
        hook,
        data: concernsData(finding) || undefined,
        fields: fields?.length ? fields : undefined,
      };
    });
  }
}

function keyOf({ kind, namespace, name, construct, aspect }: Finding): string {
  return JSON.stringify([kind ?? construct, namespace, name, aspect]);
}

function shown(
  { path, deployed: after, live: before }: Difference,
  { kind, depends = {} }: Finding,
  secrets: Secrets,
): FieldChange {
  const field = secrets.masked(fieldName(path));
  const dependsOn = (variant: keyof Dependence): true | undefined =>
    depends[variant]?.some((one) => overlap(one, path)) || undefined;
  // What was drawn last time may be a password.
  if (dependsOn("random") && after !== undefined) return { field, random: true };
  const knownAtApply = dependsOn("unknown");
  const isStored = kind === SECRET && /^(data|stringData)\b|last-applied-configuration$/.test(field);
  if (isStored || dependsOn("secret") || secrets.isIn(after)) return { field, hidden: "both", knownAtApply };
  const hidden = secrets.wasIn(before) || dependsOn("former") ? "before" : undefined;
  return {
    field,
    before: hidden ? undefined : plain(before),
    after: knownAtApply ? undefined : plain(after),
    hidden,
    knownAtApply,
  };
}

/** JSON has no long integers. */
function plain(value: unknown): unknown {
  return value === undefined
    ? value
    : JSON.parse(JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item)));
}

function concernsData({ action, kind, hook, fields = [] }: Finding): boolean {
  if (hook?.includes("-delete")) return true;
  if (!kind || action === "create") return false;
  const changes = (pattern: RegExp): boolean =>
    fields.some(({ path, live }) => live !== undefined && pattern.test(fieldName(path)));
  if (["delete", "recreate", "keep", "block"].includes(action)) return kind === SECRET || !isHarmlessKind(kind, []);
  if (kind === SECRET) return changes(/^data\b/);
  if (DATA_KINDS.includes(kind) && (action !== "change" || changes(/^spec\b/))) return true;
  return changes(RISKY) || (kind === "apps/StatefulSet" && changes(/^spec\.replicas$/));
}
