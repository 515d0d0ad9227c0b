/**
 * Reads and edits the heads of a manifest's objects. All other text stays as it is, byte for byte, so that Kubernetes
 * reads it as the chart's author meant it.
 */
import { isMap, isNode, isSeq, Node, parseDocument, visit } from "yaml";
import { groupOf } from "../cluster/item";
import { Failure } from "../errors";
import type { Metadata } from "../kube/types";

const OPTIONS = { merge: true, uniqueKeys: false, logLevel: "silent" } as const;

export interface Head {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata;
}

/** One object of a manifest. */
export interface Doc extends Head {
  readonly text: string;
}

/** Comments between documents are left out. A list becomes its items, as Helm looks for the keep policy only at the top. */
export function readDocs(manifest: string): Doc[] {
  return manifest.split(/^---(?=\s|$)/m).flatMap((text) => {
    const object = parseDocument(headOnly(text), OPTIONS).toJS({ maxAliasCount: -1 }) as
      (Partial<Head> & { items?: unknown }) | null;
    if (object === null || Object.keys(object).length === 0) return [];
    const { apiVersion, kind, metadata, items } = object;
    if (kind?.endsWith?.("List") && items !== undefined) return itemsOf(text).flatMap(readDocs);
    if (typeof apiVersion === "string" && typeof kind === "string" && metadata?.name) {
      return { text, apiVersion, kind, metadata: { ...metadata, name: String(metadata.name) } };
    }
    const source = /^# Source: (.*)/m.exec(text)?.[1];
    throw new Failure(
      `${source ?? "A document"} is not valid YAML, or has an object with no apiVersion, kind or name.`,
      "Correct it.",
    );
  });
}

export function writeDocs(docs: Doc[]): string {
  return docs.map(({ text }) => `---${/^\s/.test(text) ? "" : "\n"}${text}${text.endsWith("\n") ? "" : "\n"}`).join("");
}

/** As an object's key. Its namespace is that of the release unless it names one, even where its kind has none. */
export function keyOfDoc({ apiVersion, kind, metadata }: Head, namespace: string): string {
  return [groupOf(apiVersion), kind, metadata.namespace || namespace, metadata.name].join("/");
}

/** Adds labels and annotations, and removes those that are given as undefined. */
export function marked(
  doc: Doc,
  annotations: Record<string, string | undefined>,
  labels: Record<string, string> = {},
): Doc {
  const { metadata } = doc;
  const all = { labels: { ...metadata.labels, ...labels }, annotations: { ...metadata.annotations, ...annotations } };
  return withField(doc, "metadata", JSON.parse(JSON.stringify({ ...metadata, ...all })) as Metadata);
}

export function withField<K extends keyof Head>(doc: Doc, field: K, value: Head[K]): Doc {
  const document = parseDocument(headOnly(doc.text), OPTIONS);
  const pairs = isMap(document.contents) ? document.contents.items : [];
  // Of two equal keys, Kubernetes takes the later.
  const node = pairs.findLast(({ key }) => isNode(key) && key.toJSON() === field)?.value;
  if (!isNode(node))
    throw new Failure(`${doc.kind} ${doc.metadata.name} gets its ${field} from a merge key.`, "Write it out.");
  const [start, end] = node.range!;
  const splices = [{ start, end, text: toJson(value) + (doc.text[end - 1] === "\n" ? "\n" : "") }];
  // An anchor in what is replaced, as on labels that a selector repeats, would be lost.
  visit(document, {
    Alias(_, alias): void {
      const [from, to] = alias.range!;
      const source = alias.resolve(document);
      const within = (at: number): boolean => at >= start && at < end;
      if (source && within(source.range![0]) && !within(from)) {
        splices.push({ start: from, end: to, text: toJson(source.toJS(document)) });
      }
    },
  });
  const text = splices
    .sort((a, b) => b.start - a.start)
    .reduce((all, one) => all.slice(0, one.start) + one.text + all.slice(one.end), doc.text);
  return { ...doc, [field]: value, text };
}

/** Blanks the values of all other fields, as parsing a large chart's CRDs would take seconds. Offsets stay the same. */
function headOnly(text: string): string {
  const fields = text.split(/^(?=[A-Za-z][\w-]*:(?:\s|$))/m);
  const isHead = (field: string, index: number): boolean => index === 0 || /^(apiVersion|kind|metadata):/.test(field);
  const needsAll = /^\s*[^\s#]/m.test(fields[0]) && !/^\w/.test(fields[0]);
  if (needsAll || fields.some((field, index) => isHead(field, index) && /[:-] +[&*]\w/.test(field))) return text;
  const blank = (field: string): string => field.replace(/:[^]+/, (rest) => `:${" ".repeat(rest.length - 2)}\n`);
  return fields.map((field, index) => (isHead(field, index) ? field : blank(field))).join("");
}

function itemsOf(text: string): string[] {
  // With this schema every scalar keeps its spelling.
  const document = parseDocument(text, { ...OPTIONS, schema: "failsafe" });
  visit(document, {
    Alias: (_, alias) => Object.assign(alias.resolve(document)!.clone(), { anchor: undefined }) as Node,
  });
  const items = document.get("items");
  return (isSeq(items) ? (items.items as Node[]) : []).map((contents) =>
    Object.assign(document.clone(), { contents, commentBefore: null }).toString({ lineWidth: 0 }),
  );
}

/** YAML folds or refuses some characters that JSON allows. */
function toJson(value: unknown): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}
