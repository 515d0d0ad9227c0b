/** Gives each made-up block the attributes that its provider's schema lists: its own arguments, and guesses for the rest. */
import { entries, objects } from "../../inspect/json";
import type { Block } from "../../inspect/model";
import { bare } from "../../terraform/template";
import type { Draft } from "./draft";
import { expressionOf, toExpression } from "./expressions";
import { emptyValue, guess, type Subject } from "./guess";
import { replacementOf } from "./replace";

/** A block of `terraform providers schema -json`. */
interface Schema {
  readonly attributes?: Record<string, any>;
  readonly block_types?: Record<string, { nesting_mode: string; block: Schema }>;
}

export const providerOfType = ({ type }: Block): string => type.split("_")[0];

export function fillMadeUp(draft: Draft, schemaOf: (block: Block) => Schema | undefined): void {
  const { config } = draft;
  const code = JSON.stringify({ ...config, "//": undefined });
  for (const block of draft.madeUp) {
    const id = replacementOf("made_up", block.address);
    const schema = schemaOf(block);
    if (!schema) {
      draft.refuse(block, `The provider has no ${block.type}.`);
      continue;
    }
    const resource = block.kind === "resource" ? config.resource.terraform_data[id] : undefined;
    if (!resource && !(id in config.locals)) continue;
    const { count, for_each, depends_on = [], input } = resource ?? config.locals[id];
    const [hasCount, hasKeys] = [count, for_each].map((value) => value !== undefined && value !== null);
    const subject: Subject = {
      draft,
      block,
      input,
      code,
      local: `local.${id}`,
      key: hasCount ? "count.index" : hasKeys ? "substr(sha1(each.key), 0, 6)" : undefined,
      position: hasCount
        ? "count.index"
        : hasKeys
          ? `index([for key, _ in ${toExpression(for_each)} : key], each.key)`
          : "0",
    };
    const instance = `terraform_data.${id}${hasCount ? "[count.index]" : hasKeys ? "[each.key]" : ""}`;
    // As with the real one, what the cloud decides is not known until the resource is there.
    const late = (value: unknown) => (resource ? `\${${instance}.id == "" ? null : ${toExpression(value)}}` : value);
    if (resource) resource.input = fill(input, schema, subject, () => false);
    const values = fill(input, schema, subject, usedOf(subject), late);

    const one = (name: string, fields: string) => `[for ${name} in [{ ${fields} }] : ${toExpression(values)}][0]`;
    let value: unknown = values;
    if (hasCount) value = `\${[for index in range(${toExpression(count)}) : ${one("count", "index = index")}]}`;
    if (hasKeys)
      value = `\${{ for key, value in ${toExpression(for_each)} : key => ${one("each", "key = key, value = value")} }}`;
    const before = resource ? [] : depends_on.map(bare);
    config.locals[id] = before.length > 0 ? `\${[${[toExpression(value), ...before].join(", ")}][0]}` : value;
    if (!resource) draft.needs.notes.add(`Made up what ${block.path} looks up.`);
  }
}

/** Whether the code may read an attribute. Only those are guessed, as the stand-ins create what a guess names. */
function usedOf({ code, local }: Subject): (name: string) => boolean {
  const uses = [...code.matchAll(new RegExp(String.raw`${local}(?![\w-])((?:\[[^\]]*\]|\.[*\d]+)*)(\.[\w-]+)?`, "g"))];
  const names = new Set(["id", ...uses.flatMap(([, keys, name = ""]) => (keys + name).match(/\w+/g) ?? [])]);
  const isWhole = uses.some(([, , name]) => !name);
  return (name) => isWhole || names.has(name);
}

function fill(
  given: any,
  { attributes = {}, block_types = {} }: Schema,
  subject: Subject,
  isUsed: (name: string) => boolean,
  late = (value: unknown) => value,
  isGuess = false,
): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  for (const [name, attribute] of Object.entries(attributes)) {
    const [own, type] = [given[name] ?? undefined, typeOf(attribute)];
    if (attribute.write_only) continue;
    if (own === undefined && isUsed(name)) {
      const guessed = attribute.computed || isGuess ? guess(subject, name, type) : undefined;
      const marked = attribute.sensitive ? `\${sensitive(${toExpression(guessed)})}` : guessed;
      values[name] = guessed === undefined ? emptyValue(type) : late(marked);
    } else if (attribute.computed && typeof type === "string" && String(own).startsWith("${") && isUsed(name)) {
      const [expression, guessed] = [own, guess(subject, name, type)].map(toExpression);
      values[name] = subject.draft.known(own) ? own : `\${${expression} == null ? ${guessed} : ${expression}}`;
    } else if (own !== undefined) values[name] = own;
  }
  for (const name of new Set([...Object.keys(block_types), ...entries(given.dynamic).map(([type]) => type)])) {
    const { nesting_mode, block } = block_types[name] ?? { nesting_mode: "list", block: asBlock(attributes[name]) };
    const inner = (content: any) => fill(content, block, subject, () => isUsed(name));
    const dynamic = entries(given.dynamic).flatMap(([type, blocks]) => (type === name ? objects(blocks) : []));
    const lists = dynamic.map(({ for_each, iterator = name, content }: any) => {
      const item = `[for ${iterator} in [{ key = key_, value = value_ }] : ${toExpression(inner(objects(content)[0] ?? {}))}][0]`;
      return `[for key_, value_ in ${toExpression(for_each)} : ${item}]`;
    });
    if (typeof given[name] === "string") lists.push(`flatten([${expressionOf(given[name])}])`);
    const plain = objects(given[name]).map(inner);
    const isSingle = nesting_mode === "single";
    if (lists.length > 0) {
      const all = `flatten([${[toExpression(plain), ...lists].join(", ")}])`;
      values[name] = `\${${isSingle ? `one(${all})` : all}}`;
    } else if (plain.length > 0) values[name] = isSingle ? plain[0] : plain;
    else if (isUsed(name) && name !== "timeouts") {
      // The cloud fills in many a block that is not given. Some nest without end.
      const guessed = fill({}, { attributes: block.attributes }, subject, () => true, undefined, true);
      values[name] = isSingle ? guessed : [guessed];
    }
  }
  return values;
}

function typeOf({ type, nested_type }: any): any {
  if (type) return type;
  const fields = Object.entries(nested_type.attributes).map(([name, attribute]) => [name, typeOf(attribute)]);
  const object = ["object", Object.fromEntries(fields)];
  return nested_type.nesting_mode === "single" ? object : [nested_type.nesting_mode, object];
}

/** An attribute that may be written as blocks. */
function asBlock(attribute: any): Schema {
  const fields = Object.entries(attribute?.type?.[1]?.[1] ?? {}).map(([name, type]) => [name, { type }]);
  return { attributes: Object.fromEntries(fields) };
}
