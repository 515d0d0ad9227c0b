import { parseAllDocuments } from "yaml";
import { marked, readDocs, writeDocs } from "../../../lib/runtime/releases/documents";

const stamped = (manifest: string) =>
  writeDocs(readDocs(manifest).map((doc) => marked(doc, { note: "x" }, { ours: "y" })));
const parsed = (manifest: string) =>
  parseAllDocuments(manifest, { merge: true, uniqueKeys: false })
    .map((one) => one.toJS())
    .filter(Boolean);
const HEAD = "apiVersion: v1\nkind: ConfigMap\n";

test.each([
  ["block style", `${HEAD}metadata:\n  name: a # why\n\n  labels:\n    app: a\ndata:\n  a: b\n`],
  ["metadata last, with empty maps", `data: {a: b}\n${HEAD}metadata:\n  name: a\n  labels:\n  annotations:\n`],
  ["empty maps before a field", `${HEAD}metadata:\n  name: a\n  annotations:\n    \n# note\ndata:\n  a: b`],
  ["JSON", JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { a: "b" } })],
  ["an indented document", "  apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: a\n  data:\n    a: b\n"],
  ["CRLF", `${HEAD}metadata:\n  name: a\ndata:\n  a: b\n`.replaceAll("\n", "\r\n")],
  ["quoted keys", `"apiVersion": "v1"\n"kind": "ConfigMap"\n"metadata":\n  "name": "a"\n"data":\n  "a": "b"\n`],
  [
    "labels that a selector repeats",
    `${HEAD}metadata:\n  name: a\n  labels: &all\n    app: a\nspec:\n  selector: *all\n`,
  ],
  [
    "labels from an anchor",
    `spec:\n  selector: &all\n    app: a\n${HEAD}metadata:\n  name: a\n  labels:\n    <<: *all\n`,
  ],
  ["a repeated key", `${HEAD}metadata:\n  name: old\nmetadata:\n  name: a\n`],
  [
    "text that looks like a manifest",
    `${HEAD}data:\n  a: |\n    metadata:\n      name: b\n    ---\nmetadata:\n  name: a\n`,
  ],
])("marking changes only the metadata: %s", (_, manifest) => {
  const [before] = parsed(manifest);
  const labels = { ...before.metadata.labels, ours: "y" };
  expect(parsed(stamped(`# Source: a\n---\n${manifest}`))).toEqual([
    { ...before, metadata: { ...before.metadata, labels, annotations: { note: "x" } } },
  ]);
});

test("numbers and words that YAML versions disagree on keep their spelling", () => {
  const body = "spec:\n  mode: 0400\n  big: 1234567890123456789\n  on: yes\n  text: |\n    a\n";
  expect(stamped(`${HEAD}metadata:\n  name: a\n${body}`)).toContain(body);
});

test("a list becomes its items, each with its own marks", () => {
  const list =
    "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata: {name: a}\n  spec: &s {mode: 0400}\n- {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: *s}\n";
  expect(parsed(stamped(list)).map(({ metadata }) => [metadata.name, metadata.labels])).toEqual([
    ["a", { ours: "y" }],
    ["b", { ours: "y" }],
  ]);
  expect(stamped(list).match(/"mode":256/g)).toHaveLength(2);
});

test("an object with no name is refused, with its source", () => {
  expect(() => readDocs(`# Source: c/templates/a.yaml\n${HEAD}`)).toThrow("c/templates/a.yaml is not valid");
});
