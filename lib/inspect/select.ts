import { Graph } from "./graph";
import { Block, InspectError, isManaged } from "./model";

/**
 * The blocks that a name stands for: an address, `stack:address`, or a construct path with or without its stack. A
 * construct that is no resource stands for the resources below it, less the library's plumbing.
 */
export function select(graph: Graph, name: string): Block[] {
  const exact = below(graph.blocks, name);
  if (exact.some((block) => graph.stacks.includes(block.stack))) return exact;

  // An instance has the order of its resource, and a module is one block.
  const address = name.replace(/\[.*\]$/, "").replace(/^((?:[^:]+:)?module\.[\w-]+)[.[].*/, "$1");
  const matches = graph.stacks.flatMap((stack) => {
    const prefix = `${stack.name}:`;
    const block = stack.blocks.get(address.startsWith(prefix) ? address.slice(prefix.length) : address);
    const blocks = block ? [block] : below([...stack.blocks.values()], `${stack.path}/${name}`);
    return blocks.length > 0 ? { blocks, full: block ? prefix + block.address : `${stack.path}/${name}` } : [];
  });
  if (matches.length === 1) return matches[0].blocks;
  if (matches.length > 1) {
    throw new InspectError(`"${name}" is in several stacks. Use one of:\n${list(matches.map((match) => match.full))}`);
  }
  // A stack that is not among `graph.stacks` comes last, as one of those may have a construct of its name.
  if (exact.length > 0) return exact;
  const hint = suggestions(graph, name);
  const remedy = hint.length > 0 ? `Did you mean:\n${list(hint)}` : "Give a construct path or a Terraform address.";
  throw new InspectError(`No resource is at or below "${name}". ${remedy}`);
}

/** The resource at a construct path, or else those below it. */
export function below(blocks: readonly Block[], path: string): Block[] {
  const exact = blocks.filter((block) => block.path === path);
  if (exact.length > 0) return exact;
  const all = blocks.filter((block) => block.path.startsWith(`${path}/`));
  const choices = [
    all.filter((block) => isManaged(block) && !block.plumbing),
    all.filter(isManaged),
    all.filter((block) => block.kind === "data"),
  ];
  return choices.find((choice) => choice.length > 0) ?? [];
}

function suggestions(graph: Graph, name: string): string[] {
  const word = name.toLowerCase().split(/[/.:]/).findLast(Boolean);
  const similar = graph.blocks.filter(
    (block) => word && isManaged(block) && `${block.path} ${block.address}`.toLowerCase().includes(word),
  );
  return similar.slice(0, 5).map((block) => block.path);
}

function list(names: readonly string[]): string {
  return names.map((name) => `  ${name}`).join("\n");
}
