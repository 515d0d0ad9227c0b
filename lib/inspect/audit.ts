import { TerraformProvider, TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { describe, warn } from "../util/errors";
import { providerAddress } from "./accept";
import { findCycle } from "./cycle";
import { describeCycle } from "./explain";
import { buildGraph } from "./graph";
import { findTraps } from "./traps";
import { Finding, Trap } from "./traps/trap";

/** Returns the errors that must fail the synth of a stack, and leaves warnings on its constructs. */
export function audit(stack: TerraformStack): string[] {
  const { id: name, path } = stack.node;
  const graph = buildGraph([{ name, path, dependencies: [], config: stack.toTerraform() }]);
  const cycle = findCycle(graph.stacks[0]);
  if (cycle) return [describeCycle(cycle)];

  const findings = findTraps(graph).filter((finding) => finding.accepted === undefined);
  const constructs = findings.length > 0 ? indexConstructs(stack) : undefined;
  const errors: string[] = [];
  for (const finding of findings) {
    const construct = constructs?.get(finding.block.path) ?? stack;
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

/** By the path that the graph gives each block. */
function indexConstructs(stack: TerraformStack): Map<string, IConstruct> {
  const pathOf = (construct: IConstruct): string =>
    TerraformProvider.isTerraformProvider(construct)
      ? `${stack.node.path}/${providerAddress(construct)}`
      : construct.node.path;
  return new Map(stack.node.findAll().map((construct) => [pathOf(construct), construct]));
}
