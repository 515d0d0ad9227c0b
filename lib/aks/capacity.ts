import { IConstruct } from "constructs";
import { checkCapacity } from "../util/capacity";
import { Cidr } from "../util/cidr";
import { isKnown } from "../util/errors";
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
  const check = (range: Cidr | undefined, reserved: number, pools: Pool[], each: (pool: Pool) => number): string[] => {
    const demands = pools.map((pool) => ({ label: pool.label, nodes: pool.peakSize, perNode: each(pool) }));
    return checkCapacity(scope, { range, reserved, demands, when: "at their maximum size plus surge" });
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
