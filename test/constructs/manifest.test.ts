import { Fn } from "cdktf";
import { Manifest, SecretValue } from "cdktf-kube-lifecycle";
import { address, block, dependsOn, setUp, synth } from "../wiring/support";

const object = (kind: string, name: string, rest = {}) => ({ apiVersion: "v1", kind, metadata: { name }, ...rest });
const document = (name: string, rest = "") => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n${rest}`;

function manifest(props: any) {
  const { stack, cluster } = setUp();
  const construct = new Manifest(stack, "things", { cluster, ...props });
  const json = synth(stack);
  return { construct, json, release: block(json, construct.resource) };
}
const objectsOf = (props: any) => JSON.parse(manifest(props).release.values[0]).objects;
const names = (yaml: string) => objectsOf({ yaml }).map(({ metadata }) => metadata.name);

test("it takes objects and YAML together, and unpacks lists", () => {
  const list = { apiVersion: "v1", kind: "List", items: [object("ConfigMap", "a"), object("Service", "a")] };
  expect(objectsOf({ objects: [list], yaml: document("b") })).toEqual([...list.items, object("ConfigMap", "b")]);
});

test("a SecretValue beside YAML that only Terraform reads stays a secret, and so does that YAML", () => {
  const secret = object("Secret", "s", { stringData: { password: SecretValue.fromFile("password") } });
  const { release } = manifest({ objects: [secret], yaml: Fn.file("objects.yaml") });
  expect(release.values).toEqual(['{"objects":[]}']);
  expect(release.set_sensitive).toMatchObject([
    { name: "secretObjects", value: expect.stringContaining('pathexpand("../../../password")') },
    { name: "deferredYaml", value: expect.stringContaining('file("objects.yaml")') },
  ]);
});

test.each([
  ["empty documents and comments", `---\n# none\n---\n${document("a")}---\n---\n${document("b")}...\n`],
  ["a BOM and CRLF", `\ufeff${document("a")}---\n${document("b")}`.replaceAll("\n", "\r\n")],
  ["the BOMs of files that were joined", `\ufeff${document("a")}---\n\ufeff${document("b")}`],
  ["the indentation of a template literal", `\n${document("a")}---\n${document("b")}`.replace(/^/gm, "    ")],
  ["JSON", `${JSON.stringify(object("ConfigMap", "a"), null, "\t")}\n---\n${JSON.stringify(object("ConfigMap", "b"))}`],
])("YAML may have %s", (_, yaml) => {
  expect(names(yaml)).toEqual(["a", "b"]);
});

test("scalars are read as kubectl reads them", () => {
  const spec =
    "spec: {mode: 0644, modern: 0o644, flag: yes, date: 2001-01-01, time: 12:30, quoted: 'no', size: 1e3, version: 1.2.3, dot: ., e: e5, none: ~}";
  expect(objectsOf({ yaml: document("a", spec) })[0].spec).toEqual({
    mode: 420,
    modern: 420,
    flag: true,
    date: "2001-01-01",
    time: "12:30",
    quoted: "no",
    size: 1000,
    version: "1.2.3",
    dot: ".",
    e: "e5",
    none: null,
  });
});

test("anchors and merge keys work", () => {
  const [{ b }] = objectsOf({ yaml: document("a", "a: &base {k: 1}\nb: {<<: *base, z: 2}") });
  expect(b).toEqual({ k: 1, z: 2 });
});

test("CRDs go first, in a release that always waits", () => {
  const definition = object("CustomResourceDefinition", "widgets.example.com");
  const { construct, json } = manifest({ wait: false, objects: [object("Widget", "a"), definition] });
  expect(block(json, construct.crdResource)).toMatchObject({
    wait: true,
    values: [JSON.stringify({ objects: [definition] })],
  });
  expect(dependsOn(json, construct.resource)).toContain(address(construct.crdResource));
});

test("Secrets, and objects that hold a secret, are kept out of plans", () => {
  const holder = object("Issuer", "holder", { spec: { key: SecretValue.fromFile("key.txt") } });
  const { release } = manifest({ objects: [object("Secret", "plain"), holder, object("ConfigMap", "open")] });
  expect(JSON.parse(release.values[0])).toEqual({ objects: [object("ConfigMap", "open")] });
  expect(release.set_sensitive[0].value).toMatch(/^\$\{sensitive\(.*"plain".*"holder"/);
});

const levels = Array.from(
  { length: 9 },
  (_, level) => `k${level + 1}: &a${level + 1} [${Array(10).fill(`*a${level}`)}]`,
);

test.each([
  ["nothing", {}, /\[main\/things\] It has no objects/],
  ["an empty file", { yaml: "# nothing\n" }, /yaml holds no object/],
  ["a no-break space", { yaml: document("a").replace(": ", ":\u00a0") }, /line 1 \(a no-break space\)/],
  ["a number that has lost digits", { objects: [object("A", "a", { id: 2 ** 60 })] }, /0.id is 1152921504606847000/],
  ["a Buffer", { yaml: Buffer.from(document("a")) }, /yaml is not a string/],
  ["one object in place of a list", { objects: object("ConfigMap", "a") }, /objects is not a list/],
  ["a path in place of YAML", { yaml: "./app.yaml" }, /Object 1 has no apiVersion/],
  [
    "an object with no name",
    { objects: [object("ConfigMap", "a"), object("Service", "")] },
    /Object 2 \(Service\) has no metadata.name/,
  ],
  [
    "the same object twice",
    { yaml: `${document("a")}---\n${document("a", "  namespace: default")}` },
    /Object 2 \(ConfigMap\) repeats the name a/,
  ],
  ["a Helm hook", { yaml: document("a", "  annotations: {helm.sh/hook: pre-install}") }, /is a Helm hook/],
  ["broken YAML", { yaml: document("a", "data:\n\tpassword: hunter2") }, /^(?!.*hunter2).*not valid at line 6/],
  ["a repeated key", { yaml: document("a", "kind: Secret") }, /line 5 \(duplicate key\)/],
  ["UTF-16", { yaml: Buffer.from(`\ufeff${document("a")}`, "utf16le").toString() }, /not UTF-8/],
  ["an alias bomb", { yaml: document("a", ["k0: &a0 x", ...levels].join("\n")) }, /yaml has aliases/],
  [
    "a few aliases of a large value",
    { yaml: document("a", `k: &a ${"x".repeat(2 ** 20)}\nl: [${Array(9).fill("*a")}]`) },
    /exceed 8 MiB/,
  ],
  ["an alias of itself", { yaml: document("a", "k: &a [*a]") }, /aliases that contain themselves/],
  ["too much YAML", { yaml: "#".repeat(9 * 2 ** 20) }, /larger than 8 MiB/],
])("it refuses %s", (_, props, message) => {
  expect(() => manifest(props)).toThrow(message);
});

test.each([
  [
    "a Namespace, whatever the manifests' namespaces",
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } },
    "ops",
  ],
  ["a ConfigMap in one namespace", { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "shop" } }, undefined],
])("two manifests may not both declare %s", (_, object, namespace) => {
  const { stack, cluster } = setUp();
  new Manifest(stack, "one", { cluster, objects: [object] });
  new Manifest(stack, "two", { cluster, objects: [object], namespace });
  expect(() => synth(stack)).toThrow(`[main/two] ${object.kind} shop is also declared by main/one.`);
});
