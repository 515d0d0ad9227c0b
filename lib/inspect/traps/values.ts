import { referencedBy } from "../graph";
import { stringsAt, valuesAt } from "../json";
import { Block, Edge, isConduit } from "../model";

/** The resources that hand on what they are given, and the arguments that hold it. */
const RELAYS = new Map([
  ["null_resource", "triggers"],
  ["terraform_data", "input"],
  ["time_sleep", "triggers"],
]);

/** Whether `edge.from` uses a value of `edge.to`, and does not only wait for it. */
export function carriesValue(edge: Edge): boolean {
  return edge.kind === "reference" || edge.kind === "remote state";
}

export function isRelay(block: Block): boolean {
  return block.kind === "resource" && RELAYS.has(block.type);
}

/**
 * The blocks that the value of an argument (or of all arguments) comes from. It looks through locals, cross-stack
 * references and relays such as checkpoints, and through any block for which `through` holds; those are listed too.
 */
export function sourcesOf(block: Block, argument?: string, through?: (source: Block) => boolean): Block[] {
  const inputs = (of: Block): Block[] => {
    const only = isRelay(of) ? RELAYS.get(of.type) : undefined;
    return of.needs.filter((edge) => carriesValue(edge) && (!only || edge.argument === only)).map((edge) => edge.to);
  };
  const found = new Set(argument ? referencedBy(block.stack, valuesAt(block.config, argument)) : inputs(block));
  for (const source of found) {
    if (isConduit(source) || isRelay(source) || through?.(source)) for (const input of inputs(source)) found.add(input);
  }
  return [...found];
}

/** The value of an argument if it is plain, or a local that is. */
export function literalAt(block: Block, argument: string): unknown {
  let value = valuesAt(block.config, argument)[0];
  const seen = new Set<unknown>();
  while (typeof value === "string" && value.includes("${")) {
    if (seen.has(value)) return undefined;
    seen.add(value);
    value = block.stack.blocks.get(/^\$\{(local\.[\w-]+)\}$/.exec(value)?.[1] ?? "")?.config.value;
  }
  return value;
}

/** Stands for one object in a cloud. Two arguments that name the same object share a key. */
export type Key = Block | string;

/**
 * The keys of what an argument names: the blocks of these types that it comes from, and their literal names; or else
 * its own text, which matches the same literal or expression elsewhere in the stack.
 */
export function keysOf(block: Block, argument: string, types: readonly string[]): Key[] {
  const text = (value: string): string => `${block.stack.name} ${types[0]} ${value}`;
  const sources = sourcesOf(block, argument).filter((source) => types.includes(source.type));
  if (sources.length === 0) return stringsAt(block.config, argument).map(text);
  return sources.flatMap((source): Key[] => {
    const name = literalAt(source, "name");
    return typeof name === "string" && source.type === "aws_iam_role" ? [source, text(name)] : [source];
  });
}
