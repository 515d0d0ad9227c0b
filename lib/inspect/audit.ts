import { TerraformStack } from "cdktf";
import { describe, warn } from "../util/errors";
import { blockPathOf, graphOf } from "./constructs";
import { findCycle } from "./cycle";
import { describeCycle } from "./explain";
import { findTraps } from "./traps";
import { Finding, Trap } from "./traps/trap";

/** Returns the errors that must fail the synth of a stack, and leaves warnings on its constructs. */
export function audit(stack: TerraformStack): string[] {
  const graph = graphOf(stack);
  const cycle = findCycle(graph.stacks[0]);
  if (cycle) return [describeCycle(cycle)];

  const findings = findTraps(graph).filter((finding) => finding.accepted === undefined);
  const constructs = new Map((findings.length > 0 ? stack.node.findAll() : []).map((one) => [blockPathOf(one), one]));
  const errors: string[] = [];
  for (const finding of findings) {
    const construct = constructs.get(finding.block.path) ?? stack;
    const problem = `${finding.trap}: ${finding.problem}`;
    if (finding.severity === "error") errors.push(describe(construct, problem, remedyOf(finding)));
    else warn(construct, problem, remedyOf(finding));
  }
  return errors;
}

function remedyOf({ trap, remedy }: Finding): string {
  const member = Object.entries(Trap).find(([, id]) => id === trap)![0];
  return `${remedy} To accept this, call Traps.accept(construct, Trap.${member}, reason).`;
}
