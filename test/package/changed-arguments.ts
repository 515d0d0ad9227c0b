import { isEqual } from "es-toolkit";
import type { Configs } from "../examples/snapshot";

/** These cannot make Terraform replace or delete anything. Neither can `depends_on`, unless it defers a data source. */
const NO_ARGUMENT = /^(provisioner|timeouts|lifecycle\.(?!replace_triggered_by))/;
const REFERENCE = /\b(?:(?:local|terraform_data)\.[\w-]+|data\.\w+\.[\w-]+(?:\.outputs\.[\w-]+)?)(?:\.\w+)?/g;

function leaves(value: unknown, path: string[] = []): [string, unknown][] {
  const isBranch = (one: unknown) => typeof one === "object" && one !== null;
  if (!isBranch(value) || (Array.isArray(value) && !value.some(isBranch))) return [[path.join("."), value]];
  return Object.entries(value as object).flatMap(([key, one]) => leaves(one, [...path, key]));
}

/** The stack and the block that an address stands for, which for another stack's output is that output. */
function find(configs: Configs, stack: string, address: string): [string, any] {
  const [first, second, third, , output] = address.split(".");
  if (second === "terraform_remote_state" && output) {
    const source = third.replace("cross-stack-reference-input-", "");
    return [source, configs[source].output[output]];
  }
  const { locals, data, resource } = configs[stack];
  if (first === "local") return [stack, locals?.[second] === undefined ? undefined : { value: locals[second] }];
  return [stack, first === "data" ? data?.[second]?.[third] : resource[first]?.[second]];
}

/**
 * The arguments of a resource that may have another value now: their expression differs, or that of a local, data
 * source, step or output which they read. Those that `ignore_changes` covers do not count. A block that is in `now`
 * neither at its address nor where a `moved` block leads gives "gone".
 */
export function changedArguments(before: Configs, now: Configs, stackName: string, address: string): string[] {
  const [stack, old] = find(before, stackName, address);
  const moves: { from: string; to: string }[] = now[stack].moved ?? [];
  const moved = (text: string) => moves.reduce((result, { from, to }) => result.replaceAll(from, to), text);
  const [, block] = find(now, stackName, moved(address));
  if (!old || !block) return old || block ? ["gone"] : [];

  const ignored = [block.lifecycle?.ignore_changes ?? []]
    .flat()
    .map((path: string) => path.replaceAll("[0]", "").replace(/\["(.*)"\]/, ".$1"));
  if (!address.startsWith("data.")) ignored.push("depends_on");
  const isUnder = (path: string, parent: string) => `${path}.`.startsWith(`${parent}.`);
  // Of a local that is a map, only the key that is read matters.
  const key = /^local\.[\w-]+\.(\w+)$/.exec(address)?.[1];
  const isRead = (path: string) => !key || path === "value" || isUnder(path, `value.${key}`);
  const counts = (path: string) =>
    isRead(path) && !NO_ARGUMENT.test(path) && !ignored.some((one) => isUnder(path, one));
  const [was, is] = [JSON.parse(moved(JSON.stringify(old))), block].map((one) => new Map(leaves(one)));
  const readsAChange = (path: string) =>
    [...new Set(JSON.stringify(was.get(path)).match(REFERENCE))].some(
      (read) => changedArguments(before, now, stack, read).length > 0,
    );
  return [...new Set([...was.keys(), ...is.keys()])]
    .filter(counts)
    .filter((path) => !isEqual(was.get(path), is.get(path)) || readsAChange(path));
}
