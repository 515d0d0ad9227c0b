import { Edge, isManaged, Stack } from "../../lib/inspect/model";
import { walk } from "../../lib/inspect/reach";
import { toSnapshot } from "../../lib/inspect/views/snapshot";

/** What an example's order tests see of a stack: its order snapshot, and whether its providers are lazy. */
export function observeOrder(stack: Stack) {
  const eager = [...stack.blocks.values()].filter(
    (block) =>
      /^provider\.(kubernetes|helm)\.lifecycle_/.test(block.address) &&
      ![...walk([block], "needs").keys()].some((need) => need.checkpoint === "cluster" && need.stack === stack),
  );
  return [toSnapshot([stack], true), ...eager.map((block) => `${block.address} !! not after checkpoint cluster`)].join(
    "\n",
  );
}

/** The edges into and out of checkpoints, less those that only fetch a value or the null provider. */
export function checkpointEdges(stack: Stack) {
  return [...stack.blocks.values()]
    .flatMap((block) => block.needs)
    .filter((edge) => edge.to.checkpoint || (edge.from.checkpoint && isManaged(edge.to)));
}

/** The edge itself, and the first edge of every other path between its ends. */
export function routesOf({ from, to }: Edge) {
  const later = walk([to], "neededBy");
  return from.needs.filter((edge) => edge.to === to || later.has(edge.to));
}

export function isImplied(edge: Edge) {
  return routesOf(edge).length > 1;
}

/** Runs `action` with the edges taken out of the graph. */
export function without<T>(edges: Edge[], action: () => T): T {
  const lists = new Set(edges.flatMap((edge) => [edge.from.needs, edge.to.neededBy]));
  const saved = [...lists].map((list) => [list, [...list]] as const);
  for (const [list, all] of saved) list.splice(0, list.length, ...all.filter((edge) => !edges.includes(edge)));
  try {
    return action();
  } finally {
    for (const [list, all] of saved) list.splice(0, list.length, ...all);
  }
}
