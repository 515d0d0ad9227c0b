import type { Graph } from "../../inspect/graph";
import { objects } from "../../inspect/json";
import { type Block, InspectError } from "../../inspect/model";
import { select } from "../../inspect/select";
import { valueReferences } from "../../terraform/references";
import { type Draft, MADE_UP, nameOf } from "./draft";
import { literally, mapStrings, replaceInCode } from "./expressions";

const SKIPPED = "terraform_data.skipped_";
const standInOf = (block: Block) => `skipped_${block.address.replaceAll(".", "-")}`;

/** The values for each skipped block. An older app need not have all that the newer one skips. */
export function skippedIn(graph: Graph, skip: Record<string, object | null>, lenient: boolean): Map<Block, object> {
  const found = new Map<Block, object>();
  for (const [name, values] of Object.entries(skip)) {
    try {
      // With its data sources and the library's steps, which `select` would leave out.
      const inside = graph.blocks.filter(({ path }) => path.startsWith(`${name}/`));
      for (const block of [...select(graph, name), ...inside]) {
        if (["resource", "data", "module", "ephemeral"].includes(block.kind)) found.set(block, values ?? {});
      }
    } catch (error) {
      if (!(lenient && error instanceof InspectError)) throw error;
    }
  }
  return found;
}

/** Puts an empty resource in the place of each, so that the order around it stays, and a local for its values. */
export function skipBlocks(draft: Draft, skipped: Map<Block, object>): void {
  const own = [...skipped.keys()].filter((block) => block.stack === draft.stack);
  for (const block of own) {
    const { config } = draft;
    const id = standInOf(block);
    draft.skipped.add(block);
    draft.needs.notes.add(`Skipped ${block.path}.`);
    const parent = block.kind === "module" ? config.module : config[block.kind][block.type];
    delete parent[nameOf(block)];
    if (Object.keys(parent).length === 0) delete (block.kind === "module" ? config : config[block.kind])[block.type];
    if (Object.keys(config[block.kind] ?? { kept: true }).length === 0) delete config[block.kind];
    const concerns = ({ to }: any) => String(to).replace(/^\$\{|\[.*|\}$/g, "") === block.address;
    for (const section of ["import", "moved"])
      config[section] &&= objects(config[section]).filter((one) => !concerns(one));

    const managed = block.kind === "resource" || block.kind === "module";
    const values = literally({ id: MADE_UP, ...skipped.get(block) });
    config.locals = { ...config.locals, [`${id}_values`]: values };
    config.locals[id] = managed ? `\${[local.${id}_values, terraform_data.${id}][0]}` : `\${local.${id}_values}`;
    const depends_on = [
      ...new Set(
        managedBehind(
          block.needs.map(({ to }) => to),
          block,
        ),
      ),
    ];
    ((config.resource ??= {}).terraform_data ??= {})[id] = { depends_on };
  }
  for (const block of own) redirectReferences(draft, block, { id: MADE_UP, ...skipped.get(block) });
}

/** The addresses of the nearest resources of the stack at or behind these blocks. */
export function managedBehind(blocks: Block[], { stack }: Block, seen = new Set<Block>()): string[] {
  return blocks.flatMap((block) => {
    if (block.stack !== stack || seen.has(block)) return [];
    seen.add(block);
    if (block.kind === "resource" || block.kind === "module") return block.address;
    return managedBehind(
      block.needs.map(({ to }) => to),
      block,
      seen,
    );
  });
}

function redirectReferences(draft: Draft, block: Block, values: object): void {
  const { "//": comment, ...rest } = draft.config;
  const parts = block.address.split(".");
  const used = valueReferences(rest).filter((names) => parts.every((part, at) => names[at] === part));
  const missing = new Set(used.flatMap((names) => names[parts.length] ?? []).filter((name) => !(name in values)));
  if (missing.size > 0) {
    draft.refuse(
      block,
      `It is skipped, but others use its ${[...missing].join(", ")}.`,
      "Give each a value under `skip`.",
    );
  }
  const reference = new RegExp(String.raw`(?<![\w.-])${parts.join("\\.")}(?![\w-])`, "g");
  const edit = (value: any, key = ""): any => {
    if (key === "depends_on" || key === "replace_triggered_by") {
      const names = (entry: string) => entry.replace(/^\$\{/, "").search(reference) === 0;
      return value.map((entry: string) => (names(entry) ? `terraform_data.${standInOf(block)}` : entry));
    }
    if (Array.isArray(value)) return value.map((item) => edit(item));
    if (typeof value !== "object" || value === null) {
      return mapStrings(value, (text) => replaceInCode(text, reference, `local.${standInOf(block)}`));
    }
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [edit(name), edit(item, name)]));
  };
  draft.config = { "//": comment, ...edit(rest) };
}

/** The address in the user's app of what Terraform calls `address` in the copy. */
export function originalAddress(address: string, blocks: Iterable<Block>): string {
  if (!address.startsWith(SKIPPED)) return address;
  return [...blocks].find((block) => address === `terraform_data.${standInOf(block)}`)?.address ?? address;
}
