import { IConstruct } from "constructs";
import { Cidr } from "./cidr";
import { byText } from "./collections";
import { describe, isKnown } from "./errors";

/** What one pool takes from a range, at its largest. */
interface AddressDemand {
  readonly label: string;
  readonly nodes: number;
  readonly perNode: number;
}

interface RangeUse {
  /** Undefined where it is not known at synth. */
  readonly range?: Cidr;
  /** How many addresses the cloud keeps for itself. */
  readonly reserved: number;
  readonly demands: AddressDemand[];
  /** Completes "its pools need 300 …". */
  readonly when: string;
}

/** One message if the range cannot hold all of its pools at once. A token counts as nothing. */
export function checkCapacity(scope: IConstruct, { range, reserved, demands, when }: RangeUse): string[] {
  const counted = demands.filter(({ nodes, perNode }) => isKnown(nodes) && isKnown(perNode) && nodes > 0);
  const needed = counted.reduce((sum, { nodes, perNode }) => sum + nodes * perNode, 0);
  if (!range || needed <= range.size - reserved) return [];
  const sums = counted
    .sort(byText(({ label }) => label))
    .map(({ label, nodes, perNode }) => `${label}: ${nodes} nodes x ${perNode}`);
  const problem =
    `${range.label} (${range}) has ${Math.max(range.size - reserved, 0)} usable addresses, ` +
    `but its pools need ${needed} ${when} (${sums.join(", ")}).`;
  return [describe(scope, problem, `Use a /${32 - Math.ceil(Math.log2(needed + reserved))}, or smaller pools.`)];
}
