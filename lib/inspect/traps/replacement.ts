import { label } from "../explain";
import { Graph } from "../graph";
import { valuesAt } from "../json";
import { Block } from "../model";
import { walk } from "../reach";
import { isCluster } from "./clusters";
import { Finding, Trap } from "./trap";

/** Terraform gives `create_before_destroy` to everything that such a resource depends on, within its stack. */
export function replacementTraps(graph: Graph): Finding[] {
  const flagged = graph.blocks.filter(
    (block) => block.config.lifecycle && valuesAt(block.config, "lifecycle.create_before_destroy").includes(true),
  );
  if (flagged.length === 0) return [];
  const anchors = new Set(
    graph.blocks.filter((block) => block.checkpoint ?? (block.kind !== "data" && isCluster(block))),
  );
  const downstream = walk(anchors, "neededBy", (edge) => edge.from.stack === edge.to.stack);

  // The search is breadth first, so each block's predecessor is entered before it.
  const nearest = new Map<Block, Block>();
  for (const [block, { to }] of downstream) nearest.set(block, anchors.has(to) ? to : nearest.get(to)!);

  return flagged.flatMap((block) => {
    const anchor = nearest.get(block);
    if (!anchor) return [];
    const problem =
      `Its create_before_destroy spreads to all that it depends on, including ${label(anchor)}. A replacement of the ` +
      "cluster then builds the new one first and skips the clean-up of the old, and a later change can end in a cycle.";
    const remedy = "Remove create_before_destroy, or move the resource to a later stack.";
    return { trap: Trap.CREATE_BEFORE_DESTROY, severity: "warning", block, problem, remedy };
  });
}
