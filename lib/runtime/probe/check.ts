import { ApiError } from "../errors";
import type { Condition, KubeObject, LabelSelector } from "../kube/types";
import { excerpt } from "../output";
import type { Pending } from "../wait";

/** One look at the cluster. It passes when nothing is pending. */
export type Check = () => Promise<Pending[]>;

export type WithConditions = KubeObject<unknown, { conditions?: Condition[]; observedGeneration?: number }>;

export function conditionOf(object: WithConditions, type: string): Condition | undefined {
  const conditions = object.status?.conditions;
  return Array.isArray(conditions)
    ? conditions.find((one) => one.type?.toLowerCase() === type.toLowerCase())
    : undefined;
}

export function reasonOf(condition: Pick<Condition, "reason" | "message"> | undefined): string {
  return excerpt([condition?.reason, condition?.message].filter(Boolean).join(": "));
}

export function selectorText({ matchLabels, matchExpressions }: LabelSelector = {}): string {
  const expressions = (matchExpressions ?? []).map(({ key, operator, values }) =>
    operator === "Exists"
      ? key
      : operator === "DoesNotExist"
        ? `!${key}`
        : `${key} ${operator.toLowerCase()} (${values})`,
  );
  return [...Object.entries(matchLabels ?? {}).map(([key, value]) => `${key}=${value}`), ...expressions].join(",");
}

/** A missing permission or a broken API concerns one check, and must not hide how the others stand. */
function asPending(error: unknown): Pending[] {
  if (!(error instanceof ApiError && (error.status === 403 || error.status >= 500))) throw error;
  return [{ what: `the Kubernetes API: ${error.message}`, remedy: error.remedy }];
}

/** Polls only the checks that have not passed, and confirms the others at the end, so that all hold at once. */
export function allOf(checks: Check[]): Check {
  const passed = new Set<Check>();
  const look = async (some: Check[]): Promise<Pending[]> => {
    const results = await Promise.all(some.map((check) => check().catch(asPending)));
    some.forEach((check, index) => (results[index].length === 0 ? passed.add(check) : passed.delete(check)));
    return [...new Map(results.flat().map((pending) => [pending.what, pending])).values()];
  };
  return async () => {
    const earlier = [...passed];
    const pending = await look(checks.filter((check) => !passed.has(check)));
    return pending.length > 0 ? pending : look(earlier);
  };
}
