import { join } from "node:path";
import { repositoryRoot } from "../sandbox";
import { helm } from "./edits/releases";
import { type Code, type Deployment, useSite, writeChart } from "./edits/site";
import { claim, configMap, deployment, object, statefulSet } from "./teardown/objects";

const site = useSite();

const cli = (app: Deployment, ...args: string[]) =>
  app.project.tryRun("tsx", [join(repositoryRoot, "lib/cli/main.ts"), ...args]);
const patch = async (one, change: object) => site().kube.api.patch(await site().kube.api.pathOf(one), change);
const withContainer = (id: string, fields: object) => {
  const web = deployment(`default/${id}`);
  Object.assign(web.spec.template.spec.containers[0], fields);
  return web;
};

describe("charts that bare Helm installs", () => {
  const AWKWARD = `apiVersion: v1
kind: ConfigMap
metadata:
  name: awkward
  labels:
    commit: 8e71234
  annotations:
    note: "one
    two"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pretty
  labels: {{ toPrettyJson (dict "a" "b" "c" "d") }}`;
  const TCP = { name: "tcp", port: 53, protocol: "TCP" };
  const dns = (name: string, ports: object[]) => object("v1", "Service", name, { spec: { ports } });
  const UDP = { name: "udp", port: 53, protocol: "UDP" };
  const WEB = { name: "web", port: 80 };
  const secret = (stringData: object) => object("v1", "Secret", "keys", { stringData });
  let app: Deployment;

  const edit = (second: boolean) => (code: Code) => {
    code.chart("awkward", writeChart(app, "awkward", [AWKWARD]));
    const ports = [dns("gains", second ? [TCP, UDP] : [TCP]), dns("loses", second ? [WEB, TCP] : [WEB, TCP, UDP])];
    code.chart("merged", writeChart(app, "merged", [...ports, secret(second ? { a: "1" } : { a: "1", b: "2" })]));

    writeChart(app, "shared", [configMap("from-dependency")]);
    const dependency = "dependencies:\n- {name: shared, version: 1.0.0, repository: file://../shared}";
    const files = { "Chart.yaml": `apiVersion: v2\nname: filed\nversion: 1.0.0\n${dependency}` };
    const echo =
      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: echo}\ndata:\n  all: {{ toJson .Values.app | quote }}";
    const base =
      "usual: &usual {size: 1, zone: a}\napp:\n  mode: 0440\n  debug: no\n  day: 2001-01-01\n  <<: *usual\n  zone: b";
    const valuesFiles = [
      app.project.writeFile("base.yaml", base),
      app.project.writeFile("more.yaml", "app: {x: 1, z: 1}"),
    ];
    code.chart("filed", writeChart(app, "filed", [echo], files), { valuesFiles, values: { app: { z: 2 } } });
  };

  beforeAll(async () => {
    app = await site().app();
    await app.deploy(edit(false));
    await app.deploy(edit(true));
  });

  test("keep a label that looks like a number, and lines that are not indented", async () => {
    const [awkward, pretty] = [await site().live(configMap("awkward")), await site().live(configMap("pretty"))];
    expect(awkward.metadata).toMatchObject({ labels: { commit: "8e71234" }, annotations: { note: "one two" } });
    expect(pretty.metadata.labels).toMatchObject({ a: "b", c: "d" });
  });

  test("get the changes that Helm's merge misses", async () => {
    const ports = async (name: string) => (await site().live(dns(name, []))).spec.ports.map(({ protocol }) => protocol);
    expect([await ports("gains"), await ports("loses")]).toEqual([
      ["TCP", "UDP"],
      ["TCP", "TCP"],
    ]);
    expect((await site().live(secret({}))).data).toEqual({ a: btoa("1") });
  });

  test("get their values files as `helm -f` reads them, and a dependency from beside them", async () => {
    const expected = { mode: 288, debug: false, day: "2001-01-01", size: 1, zone: "b", x: 1, z: 2 };
    expect(JSON.parse((await site().live(configMap("echo"))).data.all)).toEqual(expected);
    expect(await site().live(configMap("from-dependency"))).toBeDefined();
  });
});

test("an upgrade that drops what has to stay, and never gets ready, is rolled back", async () => {
  const app = await site().app();
  const kept = [
    claim("undone"),
    object("v1", "Secret", "undone"),
    statefulSet("default/undone-db", { data: undefined }),
  ];
  const edit = (objects) => (code: Code) =>
    code.chart("undone", writeChart(app, "undone", objects), { timeoutSeconds: 20 });
  await app.deploy(edit([...kept, deployment("default/undone")]));
  const unchanged = await site().watch(...kept);
  const stuck = deployment("default/undone");
  stuck.spec.template.spec.nodeSelector = { no: "where" };

  const { exitCode, text } = await app.tryDeploy(edit([stuck]));

  expect([exitCode, text]).toEqual([1, expect.stringContaining("has been rolled back")]);
  expect((await site().live(stuck)).spec.template.spec.nodeSelector).toBeUndefined();
  expect((await app.deploy(edit([deployment("default/undone")]))).text).toContain(
    "kubectl delete persistentvolumeclaims undone",
  );
  await unchanged();
});

test("a retry and an adoption take over what a server-side apply would refuse", async () => {
  const app = await site().app();
  const env = ["1", "2"].map((value) => ({ name: "TWICE", value }));
  const sloppy = [withContainer("repeats", { env }), withContainer("misplaced", { replicas: 1 })];
  const chart = writeChart(app, "sloppy", sloppy);
  const release = site().kubelet.hold({ labels: { app: "repeats" } });
  expect((await app.tryDeploy((code) => code.chart("sloppy", chart, { timeoutSeconds: 3 }))).exitCode).toBe(1);
  release();
  const theirs = deployment("default/recreated");
  await site().plant(theirs);
  const unchanged = await site().watch(...sloppy, theirs);

  await app.deploy((code) => {
    code.chart("sloppy", chart);
    code.manifest("adopted", [{ ...theirs, spec: { ...theirs.spec, strategy: { type: "Recreate" } } }], {
      adopt: true,
    });
  });

  await unchanged();
  expect((await site().live(theirs)).spec.strategy).toEqual({ type: "Recreate" });
});

test("a field that leaves a CRD stays while an object uses it", async () => {
  const app = await site().app();
  const definition = (kind: string, ...fields: string[]) => {
    const spec = { type: "object", properties: Object.fromEntries(fields.map((name) => [name, { type: "string" }])) };
    const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
    const names = { kind, plural: `${kind.toLowerCase()}s` };
    const versions = [{ name: "v1", served: true, storage: true, schema }];
    return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${names.plural}.fields.example.com`, {
      spec: { group: "fields.example.com", scope: "Namespaced", names, versions },
    });
  };
  const edit = (fields: string[]) => (code: Code) => {
    const files = { "crds/a.yaml": JSON.stringify(definition("Packed", ...fields)) };
    code.chart("fields", writeChart(app, "fields", [definition("Templated", ...fields)], files));
  };
  await app.deploy(edit(["old", "used", "unused"]));
  const things = ["Packed", "Templated"].map((kind) =>
    object("fields.example.com/v1", kind, "default/one", { spec: { used: "x" } }),
  );
  await site().plant(...things);

  const { text } = await app.deploy(edit(["old"]));

  for (const thing of things) {
    await patch(thing, { spec: { old: "written" } });
    expect((await site().live(thing)).spec).toEqual({ old: "written", used: "x" });
    const { schema } = (await site().live(definition(thing.kind))).spec.versions[0];
    expect(Object.keys(schema.openAPIV3Schema.properties.spec.properties)).toEqual(["old", "used"]);
  }
  expect(text).toContain("The CRD packeds.fields.example.com keeps spec.used");
});

test("a renamed chart that comes as an archive is not installed anew", async () => {
  const app = await site().app();
  const annotations = { "helm.sh/hook": "pre-install" };
  const key = object("v1", "Secret", "packed-key", {
    metadata: { annotations },
    stringData: { key: "{{ randAlphaNum 9 }}" },
  });
  await helm(site(), app, ["package", writeChart(app, "packed", [key, claim("packed")])]);
  await app.deploy((code) => code.chart("a", "./packed-1.0.0.tgz", { name: "packed" }));
  const unchanged = await site().watch(key, claim("packed"));

  await app.deploy((code) => code.chart("b", "./packed-1.0.0.tgz", { name: "packed" }));

  await unchanged();
});

test("what an injector or AKS adds to a webhook is no drift, and a repair leaves it", async () => {
  const app = await site().app();
  const ours = { key: "team", operator: "Exists" };
  const webhook = {
    ...{ name: "filled.example.com", sideEffects: "None", admissionReviewVersions: ["v1"], timeoutSeconds: 5 },
    clientConfig: { url: "https://filled.invalid", caBundle: "" },
    namespaceSelector: { matchExpressions: [ours] },
  };
  const hooks = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "filled", {
    webhooks: [webhook],
  });
  await app.deploy((code) => code.manifest("filled", [hooks], { inferContract: false }));
  const path = await site().kube.api.pathOf(hooks);
  const write = (manager: string, fields: object) =>
    site().kube.api.request(
      "PATCH",
      `${path}?fieldManager=${manager}`,
      { webhooks: [{ name: webhook.name, ...fields }] },
      "application/strategic-merge-patch+json",
    );
  const added = {
    clientConfig: { caBundle: btoa("a certificate") },
    namespaceSelector: { matchExpressions: [ours, { key: "control-plane", operator: "DoesNotExist" }] },
  };
  await write("injector", { clientConfig: added.clientConfig });
  await write("admissionsenforcer", { namespaceSelector: added.namespaceSelector });
  expect((await cli(app, "status")).exitCode).toBe(0);

  await write("kubectl-edit", { timeoutSeconds: 9 });
  await cli(app, "repair");
  await app.project.deploy();

  expect((await site().live(hooks)).webhooks).toMatchObject([{ ...added, timeoutSeconds: 5 }]);
});

test("a secret is in no output: not from the notes, a failed upgrade, or a list that repeats a name", async () => {
  const app = await site().app();
  const secrets = ["first-secret-value", "second-secret-value"];
  const edit =
    (keys: string[], env: object[], more = {}) =>
    (code: Code) => {
      const web = withContainer("quiet", { env: [{ name: "PASSWORD", value: "{{ .Values.one }}" }, ...env] });
      Object.assign(web.spec.template.spec, more);
      const chart = writeChart(app, "quiet", [web], { "templates/NOTES.txt": "The password is {{ .Values.one }}." });
      const values = keys.map((key, at) => [
        key,
        code.lib.SecretValue.fromFile(app.project.writeFile(key, secrets[at])),
      ]);
      const isStuck = "nodeSelector" in more;
      code.chart("quiet", chart, {
        values: Object.fromEntries(values),
        atomic: false,
        timeoutSeconds: isStuck ? 2 : 60,
      });
    };
  const twice = [
    { name: "A", value: "1" },
    { name: "PASSWORD", value: "{{ .Values.one }}!" },
  ];

  const results = [
    await app.tryDeploy(edit(["one"], [])),
    await app.tryDeploy(edit(["one", "two"], [], { nodeSelector: { no: "where" } })),
    await app.tryDeploy(edit(["one"], twice)),
    await app.project.tryDestroy(),
  ];

  for (const secret of secrets) expect(results.map(({ output }) => output).join()).not.toContain(secret);
  expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 1, 1, 0]);
});
