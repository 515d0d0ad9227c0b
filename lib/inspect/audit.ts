import { Annotations, TerraformProvider, TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { providerAddress } from "./accept";
import { findCycle } from "./cycle";
import { describeCycle } from "./explain";
import { buildGraph } from "./graph";
import { Json } from "./json";
import { findTraps } from "./traps";
import { Finding, Trap } from "./traps/trap";

/** Returns the errors that must fail the synth of a stack, and leaves warnings on its constructs. */
export function audit(stack: TerraformStack, config: Json = stack.toTerraform()): string[] {
  const { id: name, path } = stack.node;
  const graph = buildGraph([{ name, path, dependencies: [], config }]);
  const cycle = findCycle(graph.stacks[0]);
  if (cycle) return [describeCycle(cycle)];

  const findings = findTraps(graph).filter((finding) => finding.accepted === undefined);
  const constructs = findings.length > 0 ? indexConstructs(stack) : undefined;
  const errors: string[] = [];
  for (const finding of findings) {
    const construct = constructs?.get(finding.block.path) ?? stack;
    const message = describeFinding(finding);
    if (finding.severity === "error") {
      errors.push(`[${construct.node.path}] ${message}`);
    } else if (!construct.node.metadata.some((entry) => entry.data === message)) {
      Annotations.of(construct).addWarning(message);
    }
  }
  return errors;
}

function describeFinding({ trap, problem, remedy }: Finding): string {
  const member = Object.entries(Trap).find(([, id]) => id === trap)![0];
  return `${trap}: ${problem} ${remedy} To accept this, call Traps.accept(construct, Trap.${member}, reason).`;
}

/** By the path that the graph gives each block. */
function indexConstructs(stack: TerraformStack): Map<string, IConstruct> {
  const pathOf = (construct: IConstruct): string =>
    TerraformProvider.isTerraformProvider(construct)
      ? `${stack.node.path}/${providerAddress(construct)}`
      : construct.node.path;
  return new Map(stack.node.findAll().map((construct) => [pathOf(construct), construct]));
}
