import { DrainRuleInput, NEVER_DRAINED } from "../../protocol/input";
import { Failure } from "../errors";
import type { KubeObject } from "../kube/types";
import type { DrainContext } from "./context";
import type { Item } from "./item";
import type { Target } from "./remover";

export function refuseUnsafe(rules: DrainRuleInput[]): void {
  const unsafe = rules.find(
    ({ apiGroup, kind, waitOnly }) => !waitOnly && NEVER_DRAINED.includes(`${apiGroup}/${kind}`),
  );
  if (unsafe) {
    throw new Failure(
      `A drain rule names ${unsafe.kind}, which could take volume claims along.`,
      "Remove the rule, deploy, and destroy again. Use drain.deleteVolumeClaims to delete claims.",
    );
  }
}

/** Decides how each of a rule's objects goes. */
export async function targetsOf(drain: DrainContext, rule: DrainRuleInput, items: Item[]): Promise<Target[]> {
  if (rule.waitOnly || items.every(({ deleting }) => deleting))
    return items.map((item) => ({ ...item, action: "wait" }));
  if (rule.orphanDependents) return items.map((item) => ({ ...item, action: "orphan" }));
  const kept = await drain.kept();
  return items.map((item) => ({ ...item, action: kept.actionFor(item) }));
}

/** Deletes a rule's objects, and waits for their finalizers. */
export function removeByRule<O extends KubeObject = KubeObject>(
  drain: DrainContext,
  step: string,
  rule: DrainRuleInput,
  matches: (object: O) => boolean = () => true,
): Promise<void> {
  return drain.remover.remove(step, async () =>
    targetsOf(drain, rule, await drain.collect(rule, (item, object: O) => matches(object) && item)),
  );
}
