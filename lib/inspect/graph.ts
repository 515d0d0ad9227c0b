import { expressionReferences, Traversal, valueReferences } from "../terraform/references";
import { bare } from "../terraform/template";
import { byText } from "../util/collections";
import { readStack } from "./blocks";
import { entries, objects, stringsAt } from "./json";
import { Block, EdgeKind, InspectError, Stack, StackSource } from "./model";

/** What Terraform and CDKTF order, as far as the synthesized JSON shows it. A module is one block. */
export interface Graph {
  /** In an order in which they can be deployed. */
  readonly stacks: readonly Stack[];
  readonly blocks: readonly Block[];
}

/** Arguments that hold no template. */
const STATIC: Readonly<Record<string, readonly string[]>> = {
  resource: ["provider", "lifecycle"],
  data: ["provider", "lifecycle"],
  ephemeral: ["provider", "lifecycle"],
  module: ["source", "version", "providers"],
  provider: ["alias", "version"],
  output: ["description"],
  local: [],
};

export function buildGraph(sources: readonly StackSource[]): Graph {
  const stacks = sources.map(readStack);
  const byPath = new Map(stacks.map((stack) => [stack.path, stack]));
  for (const stack of stacks) stack.needs.push(...stack.dependencies.flatMap((path) => byPath.get(path) ?? []));
  for (const stack of stacks) {
    for (const block of stack.blocks.values()) connect(block);
    connectImports(stack);
  }
  const sorted = sortStacks(stacks);
  return { stacks: sorted, blocks: sorted.flatMap((stack) => [...stack.blocks.values()]) };
}

/** The blocks that a value names. For a cross-stack reference that is the other stack's output, where it is loaded. */
export function referencedBy(stack: Stack, value: unknown): Block[] {
  return valueReferences(value).flatMap((names) => remoteOutput(stack, names) ?? target(stack, names) ?? []);
}

/** The provider configuration of a resource or data source, if the stack has one. */
export function providerOf(block: Block): Block | undefined {
  return block.stack.blocks.get(`provider.${providerName(block)}`);
}

/** As in the `provider` argument: "helm" or "helm.alias". */
export function providerName(block: Block): string {
  return typeof block.config.provider === "string" ? bare(block.config.provider) : block.type.split("_", 1)[0];
}

function target(stack: Stack, names: Traversal): Block | undefined {
  if (names[0] === "provider" || names[0] === "output") return undefined;
  const [first, second, third] = names[0] === "resource" ? names.slice(1) : names;
  return stack.blocks.get(
    first === "data" || first === "ephemeral" ? `${first}.${second}.${third}` : `${first}.${second}`,
  );
}

function remoteOutput(stack: Stack, names: Traversal): Block | undefined {
  if (names[1] !== "terraform_remote_state" || names[3] !== "outputs") return undefined;
  return stackBehind(stack, names[2])?.blocks.get(`output.${names[4]}`);
}

/** The stack that a `terraform_remote_state` of this name reads, if CDKTF has made it for references to that. */
export function stackBehind({ needs }: Stack, name: string): Stack | undefined {
  // CDKTF names the data source after the other stack, less the characters that an address cannot hold.
  const letters = (text: string): string => text.replace(/[^A-Za-z0-9]/g, "");
  return needs.find(({ path }) => letters(`cross-stack-reference-input-${path}`) === letters(name));
}

export function link(from: Block, to: Block | undefined, kind: EdgeKind, argument?: string): void {
  if (!to) return;
  const edge = { from, to, kind, argument };
  from.needs.push(edge);
  to.neededBy.push(edge);
}

function connect(block: Block): void {
  const { stack, config } = block;
  const refer = (traversals: Traversal[], argument: string): void => {
    if (traversals.length === 0) return;
    for (const to of new Set(traversals.map((names) => target(stack, names)))) link(block, to, "reference", argument);
    for (const to of new Set(traversals.map((names) => remoteOutput(stack, names))))
      link(block, to, "remote state", argument);
  };

  for (const [argument, value] of Object.entries(config)) {
    if (argument === "//" || argument === "depends_on" || STATIC[block.kind].includes(argument)) continue;
    refer(valueReferences(value), argument);
  }
  for (const lifecycle of objects(config.lifecycle)) {
    refer(valueReferences([lifecycle.precondition, lifecycle.postcondition]), "lifecycle");
    refer(stringsAt(lifecycle, "replace_triggered_by").flatMap(expressionReferences), "lifecycle");
  }
  if (config.depends_on) {
    for (const names of stringsAt(config, "depends_on").flatMap(expressionReferences)) {
      link(block, target(stack, names), "depends_on");
    }
  }
  if (block.kind === "module") {
    for (const [, name] of entries(config.providers))
      link(block, stack.blocks.get(`provider.${bare(String(name))}`), "provider");
  } else if (block.kind === "resource" || block.kind === "data" || block.kind === "ephemeral") {
    link(block, providerOf(block), "provider");
  }
}

function connectImports(stack: Stack): void {
  for (const { to, provider, id, identity, for_each } of objects(stack.config.import)) {
    const names = typeof to === "string" ? expressionReferences(to)[0] : undefined;
    const block = names && target(stack, names);
    if (!block) continue;
    block.imported = true;
    for (const source of valueReferences([id, identity, for_each])) link(block, target(stack, source), "import");
    if (typeof provider === "string") link(block, stack.blocks.get(`provider.${bare(provider)}`), "provider");
  }
}

function sortStacks(stacks: readonly Stack[]): Stack[] {
  const sorted = new Set<Stack>();
  let waiting = [...stacks].sort(byText((stack) => stack.path));
  while (waiting.length > 0) {
    const ready = waiting.filter((stack) => stack.needs.every((need) => sorted.has(need)));
    if (ready.length === 0) {
      const names = waiting.map((stack) => stack.name).join(", ");
      throw new InspectError(`The dependencies of the stacks ${names} form a cycle. Remove one of them.`);
    }
    for (const stack of ready) sorted.add(stack);
    waiting = waiting.filter((stack) => !sorted.has(stack));
  }
  return [...sorted];
}
