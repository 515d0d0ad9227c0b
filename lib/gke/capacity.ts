import { IConstruct } from "constructs";
import { Cidr } from "../common/cidr";
import { describe, isKnown } from "../common/errors";

/** Google keeps four addresses of each subnet for itself. */
const RESERVED_ADDRESSES = 4;

/** @internal A pool at its largest. */
export interface Demand {
  readonly label: string;
  readonly nodes: number;
  readonly maxPodsPerNode: number;
}

/** @internal Each node takes a block of the pod range that holds at least twice its pods. */
export function podBlockSize(maxPodsPerNode: number): number {
  return 2 ** Math.ceil(Math.log2(2 * maxPodsPerNode));
}

/** @internal One message for each range that cannot hold all of these pools at once. Tokens count as nothing. */
export function capacityProblems(scope: IConstruct, all: Demand[], nodes?: Cidr, pods?: Cidr): string[] {
  const demands = all.filter((demand) => isKnown(demand.nodes) && isKnown(demand.maxPodsPerNode));
  const problems: string[] = [];
  const check = (range: Cidr | undefined, reserved: number, each: (demand: Demand) => number, hint: string): void => {
    const needed = demands.reduce((sum, demand) => sum + demand.nodes * each(demand), reserved);
    if (!range || needed <= range.size) return;
    const shares = demands.map((demand) => `${demand.label}: ${demand.nodes} nodes × ${each(demand)}`).join(", ");
    const problem = `${range.label} (${range}) has ${range.size} addresses, but ${needed} are needed (${shares}).`;
    problems.push(describe(scope, problem, `Use at least a /${32 - Math.ceil(Math.log2(needed))}, or ${hint}.`));
  };
  check(nodes, RESERVED_ADDRESSES, () => 1, "fewer nodes");
  check(pods, 0, (demand) => podBlockSize(demand.maxPodsPerNode), "fewer nodes, or a lower maxPodsPerNode");
  return problems;
}
