/** Awkward but valid charts. */
import fc from "fast-check";

/** Each is a string to Kubernetes, so it can be a label's value. */
const LABELS = ["8e71234", "1.2.3", "2001-01-01", "'0644'", '"yes"', "1e", "0x", "!!str 12", "nO", "a # note", "''"];
/** `@` is the indentation of the key. */
const TEXTS = [
  ...LABELS,
  ...[
    '"one\n@two"',
    "'one\n@two''s'",
    '"a\\tb \\u00e9 \\U0001F600"',
    '"it\\\'s"',
    "plain\n@  folded",
    "12:30",
    "a:b",
    "é 漢",
  ],
  ...[
    "|\n@  ---x\n@  kind: Other",
    "|+\n@  kept\n",
    "\n@|\n@  level",
    ">-\n@  a\n@  b\n\n@  c",
    "!!binary aGk=",
    "!custom tagged",
    '"<<"',
    '"#"',
  ],
];

const entries = (values: string[], indent: string) =>
  fc
    .array(fc.constantFrom(...values), { minLength: 1, maxLength: 3 })
    .map((some) => some.map((value, at) => `${indent}k${at}: ${value.replaceAll("@", indent)}`).join("\n"));

/** A ConfigMap named NAME, in one of many spellings. It shows VERSION. */
export const configMap = fc
  .record({
    labels: entries(LABELS, "    "),
    notes: entries(TEXTS, "    "),
    data: entries(TEXTS, "  "),
    shape: fc.nat(8),
  })
  .map(({ labels, notes, data, shape }) => {
    const head = "apiVersion: v1\nkind: ConfigMap";
    const metadata = `metadata:\n  name: NAME\n  labels:\n${labels}\n  annotations:\n${notes}`;
    const body = `data:\n${data}\n  version: VERSION`;
    const indented = (text: string) => text.replace(/^(?=.)/gm, "  ");
    return [
      `${head}\n${metadata}\n${body}`,
      `${body}\n${metadata}\n    last: x\n# end\n${head}`,
      `${head}\nmetadata:\n  name: NAME\n  labels: &shared\n${labels}\ndata:\n  k0: first\n  <<: *shared\n  version: VERSION`,
      `${head}\nmetadata:\n  name: NAME\n  labels: {\n"a": "b",\n  c: 8e71234\n}\n  annotations:\n${body}`,
      `${head}\nmetadata: {name: first}\n${body}\n${metadata}\n    last: x`,
      `apiVersion: v1\nkind: List\nitems:\n-\n${indented(`${head}\n${metadata}\n${body}`)}`,
      `${head}\n${metadata}\n${body}`.replaceAll("\n", "\r\n"),
      `{"apiVersion": "v1", "kind": "ConfigMap",\n"metadata": {"name": "NAME", "labels": null}, "data": {"version": "VERSION"}}`,
      `"apiVersion": v1\n'kind': ConfigMap\nmetadata: !!map # why\n  {name: NAME}\n${body}\n...`,
    ][shape];
  });

const EVENTS = ["pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-delete", "test"];

const plan = fc.record({
  maps: fc.array(fc.tuple(configMap, fc.constantFrom("true", "first", "later")), { minLength: 1, maxLength: 3 }),
  hooks: fc.subarray(EVENTS, { maxLength: 2 }),
  hookPolicy: fc.constantFrom("before-hook-creation", "before-hook-creation,hook-succeeded"),
  ...{ repeats: fc.boolean(), looksUp: fc.boolean(), crds: fc.boolean(), subchart: fc.boolean(), claim: fc.boolean() },
});

export interface Chart {
  readonly name: string;
  readonly holdsSecret: boolean;
  /** A CRD cannot be in two releases, so each side has a `group` of its own. */
  files(group: string): Record<string, string>;
}

/** Their values are `version`, `stuck`, which keeps a pod from being scheduled, and `password`. */
export function generateCharts(seed: number, count: number): Chart[] {
  return fc.sample(plan, { seed, numRuns: count }).map((one, index) => {
    const name = `s${seed}c${index}`;
    const version = "{{ .Values.version }}";
    const named = (text: string, suffix: string) =>
      text.replace("NAME", `${name}-${suffix}`).replace("VERSION", version);
    const when = { true: "true", first: 'eq .Values.version "v1"', later: 'ne .Values.version "v1"' };
    const object = (kind: string, suffix: string, rest: string, apiVersion = "v1") =>
      `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}-${suffix}\n${rest}`;
    const env = `[{name: A, value: a}, ${one.repeats ? "{name: A, value: b}, " : ""}{name: P, value: "{{ .Values.password }}"}]`;
    const pod = `{containers: [{name: main, image: "sandbox.invalid/app:${version}", env: ${env}}], nodeSelector: { {{ if .Values.stuck }}none: such{{ end }} }}`;
    const labels = `{app: ${name}}`;
    const templates = [
      ...one.maps.map(([text, condition], at) => `{{ if ${when[condition]} }}\n${named(text, `m${at}`)}\n{{ end }}`),
      object(
        "Deployment",
        "web",
        `spec: {selector: {matchLabels: ${labels}}, template: {metadata: {labels: ${labels}}, spec: ${pod}}}`,
        "apps/v1",
      ),
      one.hooks.length > 0 &&
        object(
          "ConfigMap",
          "hook",
          `  annotations: {helm.sh/hook: "${one.hooks}", helm.sh/hook-delete-policy: "${one.hookPolicy}"}\ndata: {version: ${version}}`,
        ),
      one.looksUp &&
        object(
          "ConfigMap",
          "first",
          `data:\n  since: {{ dig "data" "since" .Values.version (lookup "v1" "ConfigMap" .Release.Namespace "${name}-first") }}`,
        ),
      one.claim &&
        `{{ if ${when.first} }}\n${object("PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")}\n{{ end }}`,
    ].filter((text) => text !== false);
    const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
    const definition = (group: string) => ({
      ...{
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: `things.${group}` },
      },
      spec: { group, scope: "Namespaced", names: { kind: "Thing", plural: "things" }, versions },
    });
    return {
      name,
      holdsSecret: !one.repeats,
      files: (group) => ({
        "Chart.yaml": `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`,
        "templates/NOTES.txt": "Sign in with {{ .Values.password }}.",
        ...Object.fromEntries(templates.map((text, at) => [`templates/t${at}.yaml`, text])),
        ...(one.crds && { "crds/thing.json": JSON.stringify(definition(`${name}.${group}.example.com`)) }),
        ...(one.subchart && {
          "charts/inner/Chart.yaml": "apiVersion: v2\nname: inner\nversion: 1.0.0\n",
          "charts/inner/templates/a.yaml": object("ConfigMap", "inner", "data: {chart: {{ .Chart.Name }}}"),
        }),
      }),
    };
  });
}
