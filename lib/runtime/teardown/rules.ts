import { DrainRuleInput } from "../../protocol/input";
import { DATA_KINDS } from "../../protocol/release-input";
import type { Item } from "../cluster/item";
import { Failure } from "../errors";
import { hasKeepMark } from "../gate/marks";
import type { KubeObject } from "../kube/types";
import type { DrainContext } from "./context";

export function refuseUnsafe(rules: DrainRuleInput[]): void {
  const unsafe = rules.find(({ apiGroup, kind, waitOnly }) => !waitOnly && DATA_KINDS.includes(`${apiGroup}/${kind}`));
  if (unsafe) {
    throw new Failure(
      `A drain rule names ${unsafe.kind}, which could take volume claims along.`,
      "Remove the rule, deploy, and destroy again. Use drain.deleteVolumeClaims to delete claims.",
    );
  }
}

/** Deletes a rule's objects, and waits for their finalizers. */
export function removeByRule<O extends KubeObject = KubeObject>(
  drain: DrainContext,
  step: string,
  rule: DrainRuleInput,
  matches: (object: O) => boolean = () => true,
): Promise<void> {
  let first: Set<string> | undefined;
  return drain.remover.remove(step, async () => {
    const found = await drain.collect(rule, (item, object: O) => matches(object) && item);
    first ??= new Set(found.map(({ uid }) => uid));
    const items = rule.once ? found.filter(({ uid }) => first!.has(uid)) : found;
    if (!rule.waitOnly) return drain.permitted(items, drain.gate(), rule.orphanDependents);
    // What belongs to an object that stays would be waited for in vain.
    const stays = (item: Item): boolean => hasKeepMark(item) || item.owners.some(({ uid }) => drain.left.has(uid));
    return items.filter((item) => !stays(item)).map((item) => ({ ...item, action: "wait" }));
  });
}
