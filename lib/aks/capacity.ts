import { IConstruct } from "constructs";
import { Cidr } from "../common/cidr";
import { describe, isKnown } from "../common/errors";
import { CniSpec } from "./cni";
import { Pool } from "./pool";

const RESERVED_IN_SUBNET = 5;
const POD_ADDRESSES_PER_NODE = 256;
const FLAT_MAX_PODS = 30;

export interface SubnetUse {
  readonly range?: Cidr;
  readonly pools: Pool[];
}

/** Whether every pool fits at its maximum size in the middle of an upgrade. A size that is a token counts as none. */
export function capacityErrors(scope: IConstruct, cni: CniSpec, subnets: SubnetUse[]): string[] {
  const check = (
    range: Cidr | undefined,
    reserved: number,
    pools: Pool[],
    perNode: (pool: Pool) => number,
  ): string[] => {
    const counted = pools.filter((pool) => pool.peakSize > 0).sort((a, b) => (a.label < b.label ? -1 : 1));
    const needed = counted.reduce((sum, pool) => sum + pool.peakSize * perNode(pool), 0);
    if (!range || needed <= range.size - reserved) return [];
    const sums = counted.map((pool) => `${pool.label}: ${pool.peakSize} nodes x ${perNode(pool)}`).join(", ");
    const problem =
      `${range.label} (${range}) has ${Math.max(range.size - reserved, 0)} usable addresses, ` +
      `but its pools need ${needed} at their maximum size plus surge (${sums}).`;
    return [describe(scope, problem, `Use a /${32 - Math.ceil(Math.log2(needed + reserved))}, or smaller pools.`)];
  };
  const inSubnet = ({ options: { maxPods = FLAT_MAX_PODS } }: Pool): number =>
    cni.kind === "flat" && isKnown(maxPods) ? 1 + maxPods : 1;
  // How a CNI of the user's divides its range is its own affair.
  const podRange = cni.kind === "overlay" ? Cidr.parse(scope, "podCidr", cni.podCidr) : undefined;
  const everyPool = subnets.flatMap(({ pools }) => pools);
  return [
    ...subnets.flatMap(({ range, pools }) => check(range, RESERVED_IN_SUBNET, pools, inSubnet)),
    ...check(podRange, 0, everyPool, () => POD_ADDRESSES_PER_NODE),
  ];
}
