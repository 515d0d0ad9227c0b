import { Block, Edge, Stack } from "./model";

/** Whether `first` is complete before `second` starts, on deploy. */
export type Precedes = (first: Block, second: Block) => boolean;

/** `blocks` and all that they wait for, each after what it waits for. In a cycle, one edge is passed over. */
export function sortBlocks(blocks: Iterable<Block>): Block[] {
  const sorted: Block[] = [];
  const seen = new Set<Block>();
  for (const root of blocks) {
    if (seen.has(root)) continue;
    seen.add(root);
    const trail = [{ block: root, next: 0 }];
    while (trail.length > 0) {
      const top = trail[trail.length - 1];
      const need: Block | undefined = top.block.needs[top.next++]?.to;
      if (!need) {
        sorted.push(trail.pop()!.block);
      } else if (!seen.has(need)) {
        seen.add(need);
        trail.push({ block: need, next: 0 });
      }
    }
  }
  return sorted;
}

/** For each block, the `sources` that it waits for: bit `i` stands for `sources[i]`. */
export function ancestry(blocks: Iterable<Block>, sources: readonly Block[]): Map<Block, bigint> {
  const bits = new Map(sources.map((source, index) => [source, 1n << BigInt(index)]));
  const masks = new Map<Block, bigint>();
  const sorted = sources.length > 0 ? sortBlocks(blocks) : [];
  // One sweep is enough unless modules feed each other, which Terraform allows.
  for (let again = true; again;) {
    let [changed, cyclic] = [false, false];
    const swept = new Set<Block>();
    for (const block of sorted) {
      let mask = 0n;
      for (const { to } of block.needs) {
        mask |= (masks.get(to) ?? 0n) | (bits.get(to) ?? 0n);
        cyclic ||= !swept.has(to);
      }
      changed ||= mask !== (masks.get(block) ?? 0n);
      masks.set(block, mask);
      swept.add(block);
    }
    again = changed && cyclic;
  }
  return masks;
}

/** Answers for any `first` among `sources` and any `second` among `blocks`, from one pass over the graph. */
export function precedence(blocks: Iterable<Block>, sources: Iterable<Block>): Precedes {
  const list = [...new Set(sources)];
  const indexes = new Map(list.map((source, index) => [source, BigInt(index)]));
  const masks = ancestry(blocks, list);
  return (first, second) => {
    if (first.stack !== second.stack) return stackPath(first.stack, second.stack) !== undefined;
    return (((masks.get(second) ?? 0n) >> indexes.get(first)!) & 1n) === 1n;
  };
}

/**
 * Breadth-first search from `starts`, towards what they wait for ("needs") or what waits for them ("neededBy"). Maps
 * each block found to the edge that led to it; a start is in it only when an edge leads to it.
 */
export function walk(
  starts: Iterable<Block>,
  direction: "needs" | "neededBy",
  follow: (edge: Edge) => boolean = () => true,
): Map<Block, Edge> {
  const found = new Map<Block, Edge>();
  const queue = [...starts];
  for (const block of queue) {
    for (const edge of block[direction]) {
      const next = direction === "needs" ? edge.to : edge.from;
      if (found.has(next) || !follow(edge)) continue;
      found.set(next, edge);
      queue.push(next);
    }
  }
  return found;
}

/** A shortest chain of edges that puts `first` before `second`, in deploy order. */
export function pathBetween(first: Block, second: Block): Edge[] | undefined {
  const found = walk([second], "needs");
  if (!found.has(first)) {
    const ordered = first.stack !== second.stack && stackPath(first.stack, second.stack);
    return ordered ? [{ from: second, to: first, kind: "stack dependency" }] : undefined;
  }
  const path = [found.get(first)!];
  while (path[path.length - 1].from !== second) path.push(found.get(path[path.length - 1].from)!);
  return path;
}

/** The stacks from `first` to `second`, both included, if `second` depends on `first`. */
export function stackPath(first: Stack, second: Stack): Stack[] | undefined {
  const paths = new Map([[second, [second]]]);
  for (const [stack, path] of paths) {
    for (const need of stack.needs) if (!paths.has(need)) paths.set(need, [need, ...path]);
  }
  return first === second ? undefined : paths.get(first);
}
