/** A reference to a module's output waits for that output alone: for a subnet, and not for its NAT gateway. */
import { TerraformStack } from "cdktf";
import { graphOf } from "../inspect/constructs";
import { link } from "../inspect/graph";
import { Block } from "../inspect/model";
import { walk } from "../inspect/reach";
import { isKubernetesProvider } from "../inspect/traps/clusters";
import { addressOf, isElement } from "../terraform/elements";
import { byText } from "../util/collections";
import { Edges } from "./edges";

/**
 * Has each member that uses a module's output wait for the whole module, and the next checkpoint too. Whatever the
 * module may itself wait for is left out, so that no cycle arises. Another stack's module is ordered with its stack.
 *
 * It reads the stack's JSON, which has the other edges by now, and all references however they were written.
 */
export function orderModules(stack: TerraformStack, edges: Edges): void {
  const { blocks } = graphOf(stack);
  const own = stack.node.findAll().filter(isElement);
  const elements = new Map(own.map((element) => [addressOf(element), element]));
  // A module may use any of these without saying so.
  const inherited = blocks.filter(({ kind, config }) => kind === "provider" && config.alias === undefined);

  for (const module of blocks.filter(({ kind }) => kind === "module").sort(byText(({ address }) => address))) {
    const element = elements.get(module.address);
    if (!element || worksInCluster(module)) continue;
    for (const waiter of waitersFor(module, inherited)) {
      edges.add(elements.get(waiter.address)!, [element]);
      link(waiter, module, "depends_on");
    }
  }
}

/** Such a module may wait for pods, and so for the very nodes that would wait for it. */
function worksInCluster(module: Block): boolean {
  return module.needs.some(({ kind, to }) => kind === "provider" && isKubernetesProvider(to));
}

function waitersFor(module: Block, inherited: Block[]): Block[] {
  // An edge would defer a data source, and all those in a module.
  const isMember = (block: Block): boolean => block.kind === "resource" && block.member !== undefined;
  const isCheckpoint = (block: Block): boolean => block.checkpoint !== undefined;
  const readers = walk([module], "neededBy", ({ to }) => !isMember(to) && !isCheckpoint(to));
  const earlier = walk([module, ...inherited], "needs");
  const checkpoints = [...walk([module], "neededBy").keys()].filter((one) => isCheckpoint(one) && !earlier.has(one));
  const implied = walk(checkpoints, "neededBy", ({ from }) => from.kind !== "module");
  const candidates = [...[...readers.keys()].filter(isMember), ...checkpoints];
  return candidates.filter((block) => !earlier.has(block) && !implied.has(block));
}
