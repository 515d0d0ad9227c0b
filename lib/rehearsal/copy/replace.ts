/** Puts an empty resource in the place of a block, so that the order around it stays, and a local for its values. */
import { objects } from "../../inspect/json";
import type { Block } from "../../inspect/model";
import { type Draft, nameOf } from "./draft";
import { mapStrings, replaceInCode } from "./expressions";

type Reason = "skipped" | "made_up";

/** The name of both the resource and the local. */
export const replacementOf = (reason: Reason, address: string): string => `${reason}_${address.replaceAll(".", "-")}`;

/** The user's address for one of the copy. */
export const originalAddress = (address: string): string =>
  address.replace(
    /\bterraform_data\.(?:skipped|made_up)_(?:(data|ephemeral)-)?(\w+)-/,
    (_, kind, type) => `${kind ? `${kind}.` : ""}${type}.`,
  );

/** Takes the block out of the copy, with its imports, and returns its body. */
export function removeBlock({ config }: Draft, block: Block): any {
  const parent = block.kind === "module" ? config.module : config[block.kind][block.type];
  const [body = {}] = objects(parent[nameOf(block)]);
  delete parent[nameOf(block)];
  if (block.kind !== "module" && Object.keys(parent).length === 0) delete config[block.kind][block.type];
  if (Object.keys(config[block.kind]).length === 0) delete config[block.kind];
  config.import &&= objects(config.import).filter((one) => !concerns(one, block));
  return body;
}

export const concerns = ({ to }: any, { address }: Block): boolean =>
  `${String(to).replace(/^\$\{|\[.*|\}$/g, "")}.`.startsWith(`${address}.`);

/** Values then come from the local. What waited for the block waits for the resource, or for the local if there is none. */
export function redirectReferences(draft: Draft, reason: Reason, blocks: Block[]): void {
  if (blocks.length === 0) return;
  const { "//": comment, ...rest } = draft.config;
  const addresses = blocks.map(({ address }) => address.replace(/[^\w-]/g, "\\$&"));
  const reference = new RegExp(String.raw`(?<![\w.-])(?:${addresses.join("|")})(?![\w-])`, "g");
  const waitFor = (entry: string): string => {
    const bare = entry.replace(/^\$\{/, "");
    if (bare.search(reference) !== 0) return entry;
    const id = replacementOf(reason, bare.match(reference)![0]);
    return `${rest.resource?.terraform_data?.[id] ? "terraform_data" : "local"}.${id}`;
  };
  const edit = (value: any, key = ""): any => {
    if (Array.isArray(value)) {
      const isOrder = key === "depends_on" || key === "replace_triggered_by";
      return value.map((item) => (isOrder && typeof item === "string" ? waitFor(item) : edit(item)));
    }
    if (typeof value !== "object" || value === null) {
      const local = (address: string) => `local.${replacementOf(reason, address)}`;
      return mapStrings(value, (text) => replaceInCode(text, reference, local));
    }
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [edit(name), edit(item, name)]));
  };
  draft.config = { ...(comment && { "//": comment }), ...edit(rest) };
}
