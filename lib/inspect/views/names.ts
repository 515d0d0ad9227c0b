import { append } from "../../util/collections";
import { Block, Stack } from "../model";

/** A block's construct path within its stack. */
export function localPath(block: Block): string {
  const prefix = `${block.stack.path}/`;
  return block.path.startsWith(prefix) ? block.path.slice(prefix.length) : block.path;
}

/**
 * Paths for reading: with no final "resource", no part that is a hash, and the cluster's own ID in the stacks where the
 * library names a scope after its whole path. Plumbing is in brackets. Names that would clash stay whole.
 */
export function shortNames(stack: Stack, blocks: readonly Block[]): (block: Block) => string {
  const scopes = new Map(
    stack.chains.map(({ cluster }) => [cluster.replaceAll("/", "--"), cluster.split("/").at(-1)!]),
  );
  const owners = new Map<string, Block[]>();
  for (const block of blocks) {
    const [first, ...rest] = localPath(block).split("/");
    const path = [scopes.get(first) ?? first, ...rest].join("/").replace(/\/resource$/, "");
    append(owners, path.replace(/\/[0-9a-f]{8}(?=\/|$)/g, ""), block);
  }
  const names = new Map<Block, string>();
  for (const [name, list] of owners) {
    for (const block of list) names.set(block, list.length === 1 ? name : localPath(block));
  }
  return (block) => (block.plumbing ? `[${names.get(block)}]` : names.get(block)!);
}
