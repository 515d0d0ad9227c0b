import { templatesIn } from "../../../lib/runtime/releases/hooks";

const HELPERS = `{{- define "inner" }}helm.sh/hook: post-upgrade{{ end }}\n{{- define "outer" }}{{ include "inner" . }}{{ end }}`;

function read(text: string) {
  const files = Object.entries({ "templates/a.yaml": text, "templates/_helpers.tpl": HELPERS, "README.md": text });
  return templatesIn(
    files.map(([path, content]) => ({ chart: "", path, text: () => content })),
    { namespace: "shop", name: "db" },
  );
}

const template = (kind: string, name: string, ...annotations: string[]) =>
  `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\n  annotations:\n    ${annotations.join("\n    ")}\nspec:\n  name: other`;
const claim = (name: string, ...annotations: string[]) => template("PersistentVolumeClaim", name, ...annotations);

test.each([
  ["data # why", "data", true],
  ['"{{ .Release.Name }}-data"', "db-data", true],
  ["{{ .Release.Name | quote }}", "db", true],
  ['{{ include "fullname" . }}-data', "db-chart-data", false],
  ['"{{ include "fullname" . }}-data"', "db-chart-data", false],
])("the name %s matches %s", (name, live, isExact) => {
  const [found] = read(claim(name, '"helm.sh/hook": pre-install,pre-upgrade'));
  expect(found).toMatchObject({ isExact, namespace: "shop", events: "pre-install,pre-upgrade" });
  expect([found.name.test(live), found.name.test("other")]).toEqual([true, false]);
});

test("a hook is found in JSON, and through named templates", () => {
  const metadata = { name: "a", namespace: "b", annotations: { "helm.sh/hook": "pre-upgrade" } };
  const json = JSON.stringify({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata });
  expect(read(`${json}\n---\n${claim("a", '{{ include "outer" . }}')}`)).toMatchObject([
    { namespace: "b", events: "pre-upgrade" },
    { events: expect.stringContaining("post-upgrade") },
  ]);
});

test("only what can be lost counts", () => {
  const hook = "helm.sh/hook: pre-install";
  const kinds = (text: string) => read(text).map(({ kind }) => kind);
  expect(kinds(claim("a", hook, "helm.sh/hook-delete-policy: hook-succeeded"))).toEqual([]);
  expect(kinds(`${template("Job", "a", hook)}\n  ref:\n    kind: PersistentVolumeClaim`)).toEqual([]);
  expect(kinds(template("Secret", "a", hook))).toEqual([]);
  expect(kinds(template("Secret", "a", hook, "x: {{ lookup | default (randAlphaNum 9) }}"))).toEqual([]);
  expect(kinds(template("Secret", "a", hook, "x: {{ randAlphaNum 9 }}"))).toEqual(["Secret"]);
  expect(kinds(template("Namespace", "a", hook))).toEqual(["Namespace"]);
});
