import { TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { byPath } from "../common/names";
import { addControllerParts, orderControllers } from "../kubernetes/controller-wiring";
import { checkReleaseNames } from "../kubernetes/release";
import { Marker } from "../teardown/marker";
import { Chain } from "./chain";
import { Edges } from "./edges";
import { applyConstructDependencies, assignProvider, localizeDependsOn, usesProviderOf } from "./members";
import { Membership } from "./membership";
import { SegmentRecord } from "./record";
import { registryOf } from "./registry";
import { Segment } from "./segment";
import { orderStacks } from "./stack-order";
import { SegmentPlan, wireSegment } from "./wire-segment";

/** Turns stages into Terraform dependencies, for a whole app. It may run again after the app has grown. */
export function wire(root: IConstruct): TerraformStack[] {
  const registry = registryOf(root);
  while (registry.hooks.length > 0) registry.hooks.shift()!();

  const all = root.node.findAll();
  const edges = new Edges(all);
  const membership = new Membership(root);
  const chains = [...registry.chains].sort((a, b) => byPath(a.cluster, b.cluster));
  for (const chain of chains) admit(chain, membership, edges);

  const plans = new Map<Segment, SegmentPlan>();
  const planOf = (segment: Segment): SegmentPlan => {
    if (!plans.has(segment)) plans.set(segment, plan(segment, membership));
    return plans.get(segment)!;
  };
  for (const chain of chains) addControllerParts(chain, membership, planOf, edges);
  applyConstructDependencies(all, membership, edges);

  for (const chain of chains) {
    orderControllers(chain, membership, planOf, edges);
    orderStacks(chain, membership.of(chain), edges);
    checkReleaseNames(chain, membership.of(chain).flat());
    for (const segment of chain.segments.values()) {
      wireSegment(planOf(segment), edges);
      SegmentRecord.update(planOf(segment));
    }
  }
  edges.write();
  return [...new Set(chains.flatMap((chain) => [...chain.segments.keys()]))];
}

function admit(chain: Chain, membership: Membership, edges: Edges): void {
  membership.of(chain).forEach((stage, index) => {
    for (const member of stage.sort(byPath)) {
      const segment = chain.segment(member.cdktfStack);
      if (index > 0) segment.open();
      if (membership.stageOf(member)!._chain === chain) assignProvider(member, segment, index);
      localizeDependsOn(member, edges);
    }
  });
}

function plan(segment: Segment, membership: Membership): SegmentPlan {
  const { chain, stack } = segment;
  const members = membership.of(chain).map((stage) => stage.filter((member) => member.cdktfStack === stack));
  const inCluster = members.some((stage) => stage.some((member) => usesProviderOf(member, segment)));
  // Without the program, a stack with nothing in the cluster must need no route to it.
  const needsMarker = chain.options.orderingOnly ? inCluster : segment.providers !== undefined;
  const checks = segment.checks.map((stage) => [...stage]);
  return { segment, members, checks, marker: needsMarker ? Marker.of(segment) : undefined };
}
