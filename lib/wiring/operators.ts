/** Puts a guard between a release that may be an operator and what follows it in its own stage. */
import { Chain } from "../model/chain";
import { STAGES } from "../model/names";
import { placementOf } from "../model/placement";
import { hasGuard, mayOperate } from "../model/release";
import { Segment } from "../model/segment";
import { operatorGuard } from "../steps/guards";
import { outlastsNodes } from "../steps/teardown";
import { Element } from "../terraform/elements";
import { Edges } from "./edges";
import { usesProviderOf } from "./members";
import { Membership } from "./membership";
import type { SegmentPlan } from "./plan";

/** What follows it may own objects of its kinds, and has to go first, in Terraform's order. */
export function guardOperators(
  chain: Chain,
  membership: Membership,
  planOf: (segment: Segment) => SegmentPlan,
  edges: Edges,
): void {
  if (chain.options.orderingOnly) return;
  for (const segment of Segment.allOf(chain)) {
    planOf(segment).members.forEach((members, index) => {
      const operators = members.filter((member) => usesProviderOf(member, segment) && mayOperate(member));
      if (operators.length === 0 || outlastsNodes(segment, index)) return;
      const stage = segment.stages[STAGES[index]];
      const followers = new Map<Element, Element[]>(operators.map((operator) => [operator, []]));
      for (const member of members.filter((one) => !placementOf(one).role)) {
        // Past another operator, that one's own edges keep the order.
        const isOperator = (element: object): boolean => element !== member && followers.has(element as Element);
        for (const element of edges.upstreamOf([member], stage, isOperator)) {
          if (isOperator(element)) followers.get(element as Element)!.push(member);
        }
      }
      for (const [operator, later] of followers) {
        if (later.length === 0 && !hasGuard(operator)) continue;
        const guard = operatorGuard(operator, segment, index);
        membership.add(guard, stage);
        members.push(guard);
        edges.add(guard, [operator]);
        for (const member of later) edges.add(member, [guard]);
      }
    });
  }
}
