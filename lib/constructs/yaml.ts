import { IConstruct } from "constructs";
import type { Document, ScalarTag, Tags } from "yaml";
import { fail } from "../util/errors";
import { loadYaml } from "./lazy";
import { isRounded, MAX_BYTES } from "./values";

const PREFIX = "tag:yaml.org,2002:";
const KEPT = ["null", "bool", "merge", "map", "seq", "str"].map((name) => PREFIX + name);
const SCALARS: ScalarTag[] = [
  { tag: `${PREFIX}int`, default: true, test: /^[-+.\d][-+.\w]*$/, resolve: numberOf },
  { tag: `${PREFIX}float`, resolve: numberOf },
  { tag: `${PREFIX}binary`, resolve: (text) => Buffer.from(text, "base64").toString() },
];

/** The documents of a YAML stream, read as kubectl reads them. `name` is for messages. */
export function parseObjects(scope: IConstruct, yaml: string, name: string = "yaml"): unknown[] {
  if (yaml.length > MAX_BYTES) {
    fail(scope, `${name} is larger than ${MAX_BYTES / 2 ** 20} MiB.`, "Split it over several Manifests.");
  }
  if (yaml.includes("\0") || yaml.includes("\uFFFD")) {
    const remedy = 'Save the file as UTF-8, or read it in its own encoding, such as "utf16le" or "latin1".';
    fail(scope, `${name} has bytes that are not UTF-8 text.`, remedy);
  }
  const source = dedent(yaml.replace(/^\uFEFF/gm, "").replace(/\r\n?/g, "\n"));
  const documents = loadYaml().parseAllDocuments(source, {
    version: "1.1",
    prettyErrors: false,
    uniqueKeys: false,
    customTags,
  });
  return Array.from(documents, (document, index) => {
    const error = document.errors[0] ?? duplicateKey(document);
    if (error) {
      // The parser's own message may quote a secret.
      const line = source.slice(0, error.pos[0]).split("\n").length;
      const unseen = source.split("\n", line)[line - 1].includes("\u00a0");
      const problem = unseen ? "a no-break space" : error.code.toLowerCase().replaceAll("_", " ");
      fail(scope, `${name} is not valid at line ${line} (${problem}).`, "Correct the YAML.");
    }
    try {
      return document.toJS({ maxAliasCount: 1000 }) as unknown;
    } catch (cause) {
      return fail(scope, `Document ${index + 1} of ${name}: ${(cause as Error).message}.`, "Write the aliases out.");
    }
  }).filter((document) => document !== null);
}

/** The parser's own check takes time quadratic in the size of a map. */
function duplicateKey(document: Document): { code: string; pos: number[] } | undefined {
  const { isScalar, visit } = loadYaml();
  let pos: number[] | undefined;
  visit(document, {
    Map(_, { items }): void {
      const seen = new Set<unknown>();
      for (const key of items.map((item) => item.key).filter(isScalar)) {
        if (seen.has(key.value)) pos ??= key.range!;
        seen.add(key.value);
      }
    },
  });
  return pos && { code: "DUPLICATE_KEY", pos };
}

/** Kubernetes reads YAML 1.1 (0644 is octal, `yes` is true), but without its timestamps and base-60 numbers. */
function customTags(tags: Tags): Tags {
  return [...tags.filter((tag) => typeof tag === "object" && KEPT.includes(tag.tag)), ...SCALARS];
}

/** Follows Go's parser, for which a number that is out of range, such as the commit 123e4567, is a string. */
function numberOf(text: string): number | bigint | string {
  const plain = text.startsWith(".") ? text.replace(/(?<=\d)_(?=\d)/g, "") : text.replaceAll("_", "");
  const [, sign, digits] = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i.exec(plain) ?? [];
  if (digits) {
    const integer = BigInt(digits.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
    if (Number.isSafeInteger(Number(integer))) return Number(integer);
    if (integer >= -(2n ** 63n) && integer < 2n ** 64n) return integer;
  }
  const float = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
  if (!Number.isFinite(float)) return text;
  return isRounded(float) ? BigInt(String(float)) : float;
}

/** In an indented template literal, `---` would not separate documents. */
function dedent(source: string): string {
  const indents = source.match(/^ *(?=\S)/gm) ?? [];
  const common = indents.reduce((least, { length }) => Math.min(least, length), indents[0]?.length ?? 0);
  return common === 0 ? source : source.replace(new RegExp(`^ {1,${common}}`, "gm"), "");
}
