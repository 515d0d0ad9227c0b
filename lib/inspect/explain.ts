import { Block, Edge } from "./model";
import { stackPath } from "./reach";

/** A block's construct path, with its type and its place in the chain. */
export function label(block: Block): string {
  if (block.checkpoint) return `${block.path} (checkpoint "${block.checkpoint}")`;
  const notes = [typeOf(block), block.plumbing, block.member && `stage "${block.member.stage}"`].filter(Boolean);
  return block.path.endsWith(`/${block.address}`) ? block.path : `${block.path} (${notes.join(", ")})`;
}

export function typeOf(block: Block): string {
  return block.kind === "data" || block.kind === "ephemeral" ? `${block.kind}.${block.type}` : block.type;
}

function describeEdge(edge: Edge): string {
  if (edge.kind === "stack dependency") {
    const stacks = stackPath(edge.to.stack, edge.from.stack) ?? [];
    return `stack dependency: ${stacks.map((stack) => stack.name).join(", then ")}`;
  }
  const passesValue = edge.from.kind === "local" || edge.from.kind === "output";
  return edge.argument && !passesValue ? `${edge.kind} in ${edge.argument}` : edge.kind;
}

/** Prints a path that is given in deploy order, one block a line, from the first to be created or destroyed. */
export function describePath(path: readonly Edge[], phase: "deploy" | "destroy" = "deploy"): string {
  const edges = phase === "deploy" ? path : [...path].reverse();
  const [start, end] = phase === "deploy" ? (["to", "from"] as const) : (["from", "to"] as const);
  const steps = edges.map((edge) => `  -> ${label(edge[end])}  [${describeEdge(edge)}]`);
  return [`     ${label(edges[0][start])}`, ...steps].join("\n");
}

export function describeCycle(cycle: readonly Edge[]): string {
  const staged = cycle.some((edge) => edge.from.checkpoint);
  const remedy = staged
    ? "Move the resource that uses a later stage into that stage, or remove the reference or dependency."
    : "Remove one of these references or dependencies.";
  return `Dependency cycle. Each of these waits for the one above it:\n${describePath(cycle)}\n${remedy}`;
}
