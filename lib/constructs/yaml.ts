import { IConstruct } from "constructs";
import { fail } from "../util/errors";
import { loadYaml } from "./lazy";
import { MAX_BYTES } from "./values";

/** The documents of a YAML stream, read as kubectl reads them. `name` is for messages. */
export function parseObjects(
  scope: IConstruct,
  yaml: string,
  name: string = "yaml",
  { uniqueKeys = true } = {},
): unknown[] {
  if (yaml.length > MAX_BYTES) {
    fail(scope, `${name} is larger than ${MAX_BYTES / 2 ** 20} MiB.`, "Split it up.");
  }
  if (yaml.includes("\0") || yaml.includes("\uFFFD")) {
    const remedy = 'Save the file as UTF-8, or read it in its own encoding, such as "utf16le" or "latin1".';
    fail(scope, `${name} has bytes that are not UTF-8 text.`, remedy);
  }
  const source = dedent(yaml.replace(/^\uFEFF/gm, "").replace(/\r\n?/g, "\n"));
  const { readDocuments, YamlError } = loadYaml();
  try {
    return readDocuments(source, { uniqueKeys }).filter((document) => document !== null);
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const { line, problem } = error;
    if (line === undefined) return fail(scope, `${name} has ${problem}.`, "Write the values out.");
    // It cannot be seen, and the parser may stumble only on the line after it.
    const unseen = source.split("\n", line).findLastIndex((text) => text.includes("\u00a0")) + 1;
    const where = unseen > 0 && unseen >= line - 1 ? `${unseen} (a no-break space)` : `${line} (${problem})`;
    return fail(scope, `${name} is not valid at line ${where}.`, "Correct the YAML.");
  }
}

/** In an indented template literal, `---` would not separate documents. */
function dedent(source: string): string {
  const indents = source.match(/^ *(?=\S)/gm) ?? [];
  const common = indents.reduce((least, { length }) => Math.min(least, length), indents[0]?.length ?? 0);
  return common === 0 ? source : source.replace(new RegExp(`^ {1,${common}}`, "gm"), "");
}
