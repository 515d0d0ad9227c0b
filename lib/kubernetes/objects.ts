import { IConstruct } from "constructs";
import { fail } from "../common/errors";
import { isOpaque } from "../common/text";
import { MAX_BYTES } from "./values";

export type KubernetesObject = Record<string, unknown>;

/** The documents of a YAML stream, read as kubectl reads them. */
export function parseObjects(scope: IConstruct, source: string): unknown[] {
  if (source.length > MAX_BYTES) {
    fail(scope, `yaml is larger than ${MAX_BYTES / 2 ** 20} MiB.`, "Split it over several Manifests.");
  }
  // Most apps parse no YAML, so they do not pay for loading the parser.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { parseAllDocuments } = require("yaml") as typeof import("yaml");
  const kept = ["null", "bool", "int", "float", "merge", "map", "seq", "str"].map((tag) => `tag:yaml.org,2002:${tag}`);
  // Kubernetes reads YAML 1.1 (0644 is octal, `yes` is true), but without its timestamps and base-60 numbers.
  const documents = parseAllDocuments(source.replace(/^\uFEFF/, ""), {
    version: "1.1",
    prettyErrors: false,
    customTags: (tags) =>
      tags.filter((tag) => typeof tag === "object" && kept.includes(tag.tag) && tag.format !== "TIME"),
  });
  return Array.from(documents, (document, index) => {
    const [error] = document.errors;
    if (error) {
      const line = source.slice(0, error.pos[0]).split("\n").length;
      fail(scope, `yaml is not valid at line ${line} (${error.code}).`, "Correct the YAML.");
    }
    try {
      return document.toJS({ maxAliasCount: 1000 }) as unknown;
    } catch (cause) {
      return fail(scope, `Document ${index + 1} of yaml: ${(cause as Error).message}.`, "Use fewer aliases.");
    }
  }).filter((document) => document !== null);
}

/** Unpacks lists, and checks that each object can be told apart. */
export function checkObjects(scope: IConstruct, items: unknown[]): KubernetesObject[] {
  return items.flatMap((item, index) => {
    if (isOpaque(item)) return [item as KubernetesObject];
    const object = (item ?? {}) as {
      apiVersion?: string;
      kind?: string;
      metadata?: { name?: string };
      items?: unknown;
    };
    if (String(object.kind).endsWith("List") && Array.isArray(object.items)) return checkObjects(scope, object.items);
    const named = object.metadata?.name || isOpaque(object.metadata) || typeof object.metadata === "string";
    const missing = Object.entries({ apiVersion: object.apiVersion, kind: object.kind, "metadata.name": named })
      .filter(([, value]) => !value)
      .map(([field]) => field);
    if (missing.length > 0) {
      const which = `Object ${index + 1}${object.kind ? ` (${object.kind})` : ""}`;
      fail(scope, `${which} has no ${missing.join(" and no ")}.`, "Give each object an apiVersion, a kind and a name.");
    }
    return [object];
  });
}
