import type { Graph } from "../../inspect/graph";
import { objects } from "../../inspect/json";
import { type Block, InspectError, isManaged } from "../../inspect/model";
import { select } from "../../inspect/select";
import { valueReferences } from "../../terraform/references";
import { type Draft, MADE_UP, type Skips } from "./draft";
import { literally } from "./expressions";
import { concerns, redirectReferences, removeBlock, replacementOf } from "./replace";

const canSkip = ({ kind }: Block) => /^(resource|data|module|ephemeral)$/.test(kind);

/**
 * A name is an address or a construct path, with or without its stack, and stands for the same in every stack that has it.
 * If no stack does, it may be any part of a path.
 */
export class SkipList implements Skips {
  private readonly unused: Set<string>;
  private readonly partial: Set<string>;

  /** The app's graph, and then that of an older one. */
  constructor(
    private readonly skip: Record<string, object | null>,
    private readonly graphs: Graph[],
  ) {
    const blocks = graphs.flatMap((graph) => graph.blocks).filter(canSkip);
    this.unused = new Set(Object.keys(skip).filter((name) => !blocks.some((block) => isNamed(name, block))));
    this.partial = new Set(this.unused);
  }

  valuesFor(draft: Draft, block: Block): object | undefined {
    const matches = (name: string) =>
      isNamed(name, block, draft) || (this.partial.has(name) && `/${block.path}/`.includes(`/${name}/`));
    const names = canSkip(block) ? Object.keys(this.skip).filter(matches) : [];
    for (const name of names) this.unused.delete(name);
    return names.length > 0 ? Object.assign({ id: MADE_UP }, ...names.map((name) => this.skip[name])) : undefined;
  }

  /** Throws for a name that has fitted nothing in either app. */
  checkAllUsed(): void {
    for (const name of this.unused) {
      // It suggests names that do fit.
      select(this.graphs[0], name);
      throw new InspectError(`There is nothing to skip at "${name}". Give a construct path or a Terraform address.`);
    }
  }
}

function isNamed(name: string, block: Block, draft?: Draft): boolean {
  const stack = draft?.root.stack ?? block.stack;
  const address = (draft?.prefix ?? "") + block.address;
  return (
    [name, `${stack.path}/${name}`].some((path) => `${block.path}/`.startsWith(`${path}/`)) ||
    [address, `${stack.name}:${address}`].includes(name.replace(/\[[^\]]*\]/g, ""))
  );
}

export function skipBlocks(draft: Draft): void {
  const { config, needs, stack } = draft;
  for (const block of stack.blocks.values()) if (needs.skips.valuesFor(draft, block)) draft.skipped.add(block);
  for (const block of draft.skipped) removeBlock(draft, block);
  const references = draft.skipped.size > 0 ? valueReferences({ ...config, "//": undefined }) : [];
  for (const block of draft.skipped) {
    const values = needs.skips.valuesFor(draft, block)!;
    const id = replacementOf("skipped", block.address);
    needs.notes.add(`Skipped ${block.path}.`);
    config.moved &&= objects(config.moved).filter((one) => !concerns(one, block));

    config.locals = { ...config.locals, [`${id}_values`]: literally(values) };
    config.locals[id] = isManaged(block)
      ? `\${[local.${id}_values, terraform_data.${id}][0]}`
      : `\${local.${id}_values}`;
    const before = block.needs.map(({ to }) => to);
    ((config.resource ??= {}).terraform_data ??= {})[id] = { depends_on: [...new Set(managedBehind(before, block))] };

    const parts = block.address.split(".");
    const used = references.filter((names) => parts.every((part, at) => names[at] === part));
    const missing = new Set(used.flatMap((names) => names[parts.length] ?? []).filter((name) => !(name in values)));
    if (missing.size === 0) continue;
    const problem = `It is skipped, but others use its ${[...missing].join(", ")}.`;
    draft.refuse(block, problem, "Give each a value under `skip`.");
  }
  redirectReferences(draft, "skipped", [...draft.skipped]);
}

/** The addresses of the nearest resources of the stack at or behind these blocks. */
export function managedBehind(blocks: Block[], { stack }: Block, seen = new Set<Block>()): string[] {
  return blocks.flatMap((block) => {
    if (block.stack !== stack || seen.has(block)) return [];
    seen.add(block);
    if (isManaged(block)) return block.address;
    return managedBehind(
      block.needs.map(({ to }) => to),
      block,
      seen,
    );
  });
}
