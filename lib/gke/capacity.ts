import { IConstruct } from "constructs";
import { checkCapacity } from "../util/capacity";
import { isKnown } from "../util/errors";
import { NetworkPlan } from "./network-plan";

const RESERVED_IN_SUBNET = 4;

/** @internal A pool at its largest. */
export interface Demand {
  readonly label: string;
  readonly nodes: number;
  readonly maxPodsPerNode: number;
  /** It names a pod range, whose size is not checked. */
  readonly ownRange?: boolean;
}

/** @internal Each node takes a block of the pod range that holds at least twice its pods. A token stays one. */
export function podBlockSize(maxPodsPerNode: number): number {
  return isKnown(maxPodsPerNode) ? 2 ** Math.ceil(Math.log2(2 * maxPodsPerNode)) : maxPodsPerNode;
}

/** @internal One message for each range that cannot hold all of these pools at once. */
export function capacityProblems(scope: IConstruct, plan: NetworkPlan, pools: Demand[], when: string): string[] {
  const inSubnet = pools.map((pool) => ({ ...pool, perNode: 1 }));
  // Among several ranges GKE chooses by itself.
  const sharing = plan.extraPodRangeNames ? [] : pools.filter(({ ownRange }) => !ownRange);
  const inPodRange = sharing.map((pool) => ({ ...pool, perNode: podBlockSize(pool.maxPodsPerNode) }));
  return [
    ...checkCapacity(scope, { range: plan.nodes, reserved: RESERVED_IN_SUBNET, demands: inSubnet, when }),
    ...checkCapacity(scope, { range: plan.pods, reserved: 0, demands: inPodRange, when }),
  ];
}
