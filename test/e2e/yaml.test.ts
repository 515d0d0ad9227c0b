import { Fn } from "cdktf";
import fc from "fast-check";
import { Deployment, useSite } from "./edits/site";
import { configMap, namespace, object } from "./teardown/objects";

const site = useSite();

const definition = (kind: string) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${kind.toLowerCase()}s.example.com`, {
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        },
      ],
    },
  });
const kubectl = async (app: Deployment, ...args: string[]) =>
  (await app.project.run("kubectl", ["--kubeconfig", site().kubeconfig, ...args])).stdout;
const custom = (kind: string, name: string, spec: string) =>
  `apiVersion: example.com/v1\nkind: ${kind}\nmetadata:\n  name: ${name}\nspec:\n${spec}`;

const SPELLINGS = [
  ...["0400", "0o17", "08", "0x1F", "0X1f", "0b101", "-0b11", "1_000", "1_0.5", "+1", "1.0", "1.", ".5", "1e3", "1e18"],
  ...["123e4567", "1.2.3", "12:30", "2012-10-17", "2001-12-14T21:59:43.10Z", "yes", "No", "on", "y", "n", "TRUE", "."],
  ...[
    "1234567890123456789",
    "-9223372036854775808",
    "9007199254740993",
    "'1234567890123456789'",
    "0.1234567890123456789",
  ],
  ...[
    "[1234567890123456788,1234567890123456788]",
    "id 1234567890123456789 x",
    "!!str 010",
    "!!binary aGk=",
    "!!float 1",
  ],
  ...[
    "<no value>",
    "'{{ .Values }}'",
    "${var.x}",
    "'%{ if }'",
    '"\\u00e9\\t\\U0001F600"',
    "é 漢",
    "a #b",
    "{}",
    "[]",
    "''",
  ],
];
const block = fc
  .tuple(
    fc.constantFrom("|", "|-", "|+", ">", ">-", ">+"),
    fc.array(fc.constantFrom("text", "", "  deeper", "--- x", "---", "# no comment", "a: b ", "..."), { maxLength: 4 }),
  )
  .map(([style, lines]) => [style, "first", ...lines].join("\n    "));
const scalar = fc.oneof(
  fc.constantFrom(...SPELLINGS),
  fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(String),
  fc.stringMatching(/^[-+]?[0-9][0-9_.exob]{0,5}$/),
  fc.string().map((text) => JSON.stringify(text)),
);
const spec = fc
  .tuple(
    fc.uniqueArray(fc.constantFrom("a", "on", "010", "1.5", "'no'", "a.b/c", "2012-10-17"), { minLength: 1 }),
    fc.infiniteStream(
      fc.oneof(
        scalar,
        block,
        scalar.map((one) => `\n  - ${one}`),
      ),
    ),
    block,
  )
  .map(([keys, values, last]) =>
    [...keys.map((key) => `  ${key}: ${values.next().value}`), `  last: ${last}\n`].join("\n"),
  );

test("generated YAML gives the same objects as kubectl apply, as text, through a token and from a file", async () => {
  const app = await site().app();
  const ways = ["kubectl", "text", "token", "windows", "file"];
  await site().plant(definition("Sample"), ...ways.map(namespace));
  const specs = [
    SPELLINGS.map((one, index) => `  k${index}: ${one}\n`).join(""),
    "  base: &base {a: 1}\n  merged: {<<: *base, b: 2}\n",
    ...fc.sample(spec, { seed: 16, numRuns: 30 }),
  ];
  const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  key: |+\n    hunter2\n\n";
  const yaml = [secret, ...specs.map((one, index) => custom("Sample", `s${index}`, one))].join("--- # next\n");
  const path = app.project.writeFile("objects.yaml", yaml);
  const windows = app.project.writeFile("windows.yaml", `\ufeff${yaml.replaceAll("\n", "\r\n")}`);
  await kubectl(app, "apply", "-n", "kubectl", "-f", path);

  const { text } = await app.deploy((code) => {
    code.manifest("text", undefined, { namespace: "text", yaml });
    code.manifest("token", undefined, { namespace: "token", yaml: Fn.file(path) });
    code.manifest("windows", undefined, { namespace: "windows", yaml: Fn.file(windows) });
    code.manifest("file", undefined, { namespace: "file", files: ["windows.yaml"] });
  });

  // As text, since JSON.parse would round what is being compared.
  const fields = 'jsonpath={range .items[*]}{.metadata.name} {.spec}{.data}{"\\n"}{end}';
  const live = async (way: string) =>
    (await kubectl(app, "get", "samples,secrets", "-l", "owner!=helm", "-n", way, "-o", fields)).trim().split("\n");
  const expected = await live("kubectl");
  expect(expected).toHaveLength(specs.length + 1);
  expect(expected[0]).toContain(":1234567890123456789");
  for (const way of ways.slice(1)) expect({ [way]: await live(way) }).toEqual({ [way]: expected });
  expect(text).not.toContain("hunter2");
});

test("a CRD and its object behind one token, and a kustomization with a Secret, install and upgrade", async () => {
  const app = await site().app();
  app.project.writeFile("base/map.yaml", JSON.stringify(configMap("map", { a: "b" })));
  const edit = (id: string, password: string) => {
    const yaml = `${JSON.stringify(definition("Token"))}\n---\n${custom("Token", "one", `  id: ${id}\n`)}`;
    const path = app.project.writeFile("objects.yaml", yaml);
    const generator = { name: "login", literals: [`password=${password}`], options: { disableNameSuffixHash: true } };
    const kustomization = { namePrefix: "built-", resources: ["map.yaml"], secretGenerator: [generator] };
    app.project.writeFile("base/kustomization.yaml", JSON.stringify(kustomization));
    return (code) => {
      code.manifest("bundle", undefined, { yaml: Fn.file(path) });
      code.manifest("built", undefined, { kustomization: "base" });
    };
  };
  for (const [id, password] of [
    ["1234567890123456789", "first-password"],
    ["2234567890123456789", "second-password"],
  ]) {
    const { text } = await app.deploy(edit(id, password));

    const stack = app.project.stack();
    expect(await kubectl(app, "get", "tokens.example.com/one", "-o", "jsonpath={.spec.id}")).toContain(id);
    expect((await site().live(object("v1", "Secret", "built-login"))).data).toEqual({ password: btoa(password) });
    expect(text + JSON.stringify(stack.config)).not.toContain(btoa(password));
  }
  expect((await site().live(configMap("built-map"))).data).toEqual({ a: "b" });
});

test("YAML behind a token is refused for what text is refused for, and no error quotes it", async () => {
  const app = await site().app();
  const map = (name: string, metadata = {}) => JSON.stringify(configMap(name, { key: "hunter2" }, metadata));
  const cases = {
    "Document 1 of yaml (ConfigMap) is a Helm hook": map("hook", { annotations: { "helm.sh/hook": "pre-install" } }),
    "Document 2 of yaml (ConfigMap) repeats the name twin": `---\n${map("twin")}\n---\n${map("twin")}`,
    "Document 1 of yaml is not one valid YAML object": `${map("first")}\n${map("second")}`,
    "Document 2 of yaml is not one valid YAML object (at its line 2)": `${map("fine")}\n---\na: b\n\tkey: hunter2`,
    "has no apiVersion, kind or metadata.name": "key: hunter2",
    "a long integer that would be rounded": custom("Sample", "hex", "  id: 0x1234567890abcdef\n"),
    "yaml holds no object": "apiVersion: v1\nkind: List\nitems: []\n",
  };
  const paths = Object.values(cases).map((yaml, index) => app.project.writeFile(`${index}.yaml`, yaml));

  const { text } = await app.tryDeploy((code) =>
    paths.forEach((path, index) => code.manifest(`m${index}`, undefined, { yaml: Fn.file(path) })),
  );

  for (const message of Object.keys(cases)) expect(text.replace(/\s+/g, " ")).toContain(message);
  expect(text).not.toContain("hunter2");
});
