import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Fn } from "cdktf";
import { HelmChart, Manifest } from "cdktf-kube-lifecycle";
import { tempDir } from "../sandbox";
import { block, setUp, synth } from "../wiring/support";

const folder = tempDir("files");
afterAll(() => folder.remove());

const document = (kind: string, name: string, rest = "") =>
  `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\n${rest}`;

function write(name: string, text: string): string {
  const path = join(folder.path, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

function release(props: object) {
  const { stack, cluster } = setUp();
  const { resource } = new Manifest(stack, "things", { cluster, ...props });
  const json = synth(stack);
  return { json, ...block(json, resource) };
}

test("a folder gives its YAML and JSON files in order, and no Secret's data", () => {
  write("app/b.yml", `${document("Secret", "s", "stringData: {key: hunter2}\n")}---\n${document("ConfigMap", "b")}`);
  write("app/a.json", JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } }));
  write("app/README.md", "Not YAML: at: all");
  write("app/below/c.yaml", document("ConfigMap", "c"));
  const { json, values } = release({ files: [join(folder.path, "app")] });
  expect(JSON.parse(values[0]).objects.map(({ metadata }) => metadata.name)).toEqual(["a", "b"]);
  expect(JSON.stringify(json)).not.toContain("hunter2");
});

test.each<[string, () => object, RegExp]>([
  ["a missing file", () => ({ files: ["none.yaml"] }), /\[main\/things\] There is no file or folder at .*none.yaml/],
  ["a path in place of a list", () => ({ files: "a.yaml" }), /files is not a list/],
  ["an empty list", () => ({ files: [] }), /files holds no object/],
  ["a token", () => ({ files: [Fn.abspath("a.yaml")] }), /files holds a token/],
  ["an empty file", () => ({ files: [write("empty.yaml", "# failed\n")] }), /empty.yaml holds no object/],
  ["an empty folder", () => ({ files: [dirname(write("bare/a.txt", ""))] }), /bare has no .yaml/],
  ["a broken file", () => ({ files: [write("bad.yaml", "a: 1\na: 2")] }), /bad.yaml is not valid at line 2/],
  ["a file of values", () => ({ files: [write("values.yaml", "a: 1")] }), /Object 1 of .*values.yaml has no api/],
  ["a kustomization as files", () => ({ files: [dirname(write("k/kustomization.yaml", ""))] }), /as kustomization/],
  ["a file as kustomization", () => ({ kustomization: write("k/kustomization.yaml", "") }), /There is no folder/],
])("it refuses %s", (_, props, message) => {
  expect(() => release(props())).toThrow(message);
});

test("a kustomization says what to install", () => {
  const { PATH } = process.env;
  process.env.PATH = folder.path;
  try {
    expect(() => release({ kustomization: folder.path })).toThrow("neither is on PATH");
  } finally {
    process.env.PATH = PATH;
  }
});

test.each([2 ** 60, 2n ** 60n])("a chart refuses the value %s, which Helm would round", (id) => {
  const { stack, cluster } = setUp();
  const props = { cluster, chart: "oci://example.com/app", values: { account: { id } } };
  expect(() => new HelmChart(stack, "app", props)).toThrow(/account.id is 115292150460684\d+.*Pass it as a string/);
});
