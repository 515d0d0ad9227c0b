import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Fn } from "cdktf";
import { crd, listen } from "../sandbox";
import { startRegistry } from "./edits/registry";
import { helm } from "./edits/releases";
import { type Code, useSite, writeChart } from "./edits/site";
import { type Share, useStories } from "./edits/stories";
import { AWKWARD_SPECS } from "./edits/yaml";
import { configMap, namespace, object, withFields } from "./teardown/objects";

// Charts give what Helm alone would make of them, and manifests what kubectl would.

const site = useSite();
const story = useStories(site);

story("a chart keeps a label that looks like a number, and lines that are not indented", async (app) => {
  const templates = `apiVersion: v1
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

  await app.deploy((code) => code.chart("awkward", writeChart(app, "awkward", [templates])));

  const [awkward, pretty] = [await site().live(configMap("awkward")), await site().live(configMap("pretty"))];
  expect(awkward.metadata).toMatchObject({ labels: { commit: "8e71234" }, annotations: { note: "one two" } });
  expect(pretty.metadata.labels).toMatchObject({ a: "b", c: "d" });
});

story("a chart gets its values files as `helm -f` reads them, and a dependency from beside it", async (app) => {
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

  await app.deploy((code) =>
    code.chart("filed", writeChart(app, "filed", [echo], files), { valuesFiles, values: { app: { z: 2 } } }),
  );

  const expected = { mode: 288, debug: false, day: "2001-01-01", size: 1, zone: "b", x: 1, z: 2 };
  expect(JSON.parse((await site().live(configMap("echo"))).data.all)).toEqual(expected);
  expect(await site().live(configMap("from-dependency"))).toBeDefined();
});

describe("an upgrade", () => {
  story("makes the changes that Helm's merge misses", async (app) => {
    const [tcp, udp] = ["TCP", "UDP"].map((protocol) => ({ name: protocol.toLowerCase(), port: 53, protocol }));
    const web = { name: "web", port: 80 };
    const dns = (name: string, ports: object[]) => object("v1", "Service", name, { spec: { ports } });
    const secret = (stringData: object) => object("v1", "Secret", "keys", { stringData });
    const deploy = (...objects) => app.deploy((code) => code.chart("merged", writeChart(app, "merged", objects)));
    await deploy(dns("gains", [tcp]), dns("loses", [web, tcp, udp]), secret({ a: "1", b: "2" }));

    await deploy(dns("gains", [tcp, udp]), dns("loses", [web, tcp]), secret({ a: "1" }));

    const ports = async (name: string) => (await site().live(dns(name, []))).spec.ports.map(({ protocol }) => protocol);
    expect([await ports("gains"), await ports("loses")]).toEqual([
      ["TCP", "UDP"],
      ["TCP", "TCP"],
    ]);
    expect((await site().live(secret({}))).data).toEqual({ a: btoa("1") });
  });

  story("puts back what was edited or deleted by hand", async (app) => {
    const edit = (value: string) => (code: Code) =>
      code.manifest("drifted", [configMap("edited", { value, same: "ours" }), configMap("deleted")]);
    await app.deploy(edit("1"));
    const unchanged = await site().watch(configMap("edited"));
    await site().kube.api.patch("/api/v1/namespaces/default/configmaps/edited", { data: { same: "theirs" } });
    await site().kube.api.delete("/api/v1/namespaces/default/configmaps/deleted");

    await app.deploy(edit("2"));

    await unchanged();
    expect((await site().live(configMap("edited"))).data).toEqual({ value: "2", same: "ours" });
    expect(await site().live(configMap("deleted"))).toBeDefined();
  });

  story("keeps a field that leaves a CRD while an object uses it", async (app) => {
    const definition = (kind: string, ...fields: string[]) =>
      withFields(
        crd("fields.example.com/v1", kind),
        Object.fromEntries(fields.map((name) => [name, { type: "string" }])),
      );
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

    const { api } = site().kube;
    for (const thing of things) {
      await api.patch(await api.pathOf(thing), { spec: { old: "written" } });
      expect((await site().live(thing)).spec).toEqual({ old: "written", used: "x" });
      const { schema } = (await site().live(definition(thing.kind))).spec.versions[0];
      expect(Object.keys(schema.openAPIV3Schema.properties.spec.properties)).toEqual(["old", "used"]);
    }
    expect(text).toContain("The CRD packeds.fields.example.com keeps spec.used");
  });

  story("of a chart with no version keeps the one that is installed", async (app) => {
    const { project } = app;
    const { port, close } = await listen(
      createServer(({ url }, response) => response.end(readFileSync(join(project.dir, "repo", url!)))),
    );
    site().kube.onStop(close);
    const data = { version: "{{ .Chart.Version }}", value: "{{ .Values.value }}" };
    const chart = writeChart(app, "floating", [configMap("floating", data)]);
    const publish = async (version: string) => {
      await project.run("helm", ["package", chart, "--version", version, "-d", "repo"]);
      await project.run("helm", ["repo", "index", "repo"]);
    };
    const edit = (value: string) => (code: Code) =>
      code.chart("floating", "floating", { repository: `http://127.0.0.1:${port}`, values: { value } });
    await publish("1.0.0");
    await app.deploy(edit("a"));
    await publish("2.0.0");

    await app.deploy(edit("b"));

    expect((await site().live(configMap("floating"))).data).toEqual({ version: "1.0.0", value: "b" });
  });

  story("of a chart that has only crds/ comes from a registry whose password has changed", async (app) => {
    const registry = await startRegistry(site());
    const definition = crd("registry.example.com/v1", "Thing");
    app.project.env.SSL_CERT_FILE = app.project.writeFile("ca.pem", registry.ca);
    async function deploy(version: string, shortNames: string[]) {
      definition.spec.names.shortNames = shortNames;
      const folder = writeChart(app, "only-crds", [], { "crds/a.yaml": JSON.stringify(definition) });
      const { stdout } = await helm(site(), app, ["package", folder, "--version", version]);
      registry.push("only-crds", version, readFileSync(/\S+\.tgz/.exec(stdout)![0]));
      const file = app.project.writeFile("password", registry.password);
      await app.deploy((code) => {
        const login = { repositoryUsername: "user", repositoryPassword: code.lib.SecretValue.fromFile(file) };
        code.chart("only-crds", "only-crds", { repository: registry.url, version, ...login });
      });
    }
    await deploy("1.0.0", ["one"]);

    registry.password = "second-password";
    await deploy("2.0.0", ["two"]);

    expect((await site().live(definition)).spec.names.shortNames).toEqual(["two"]);
    expect(app.printed).not.toContain("-password");
  });

  story("that renames a chart frees its port for it, and keeps what a later chart takes over", async (app) => {
    const service = (name: string, nodePort?: number) =>
      object("v1", "Service", `default/${name}`, { spec: { type: "NodePort", ports: [{ port: 80, nodePort }] } });
    const edit = (name: string, isFirst: boolean) => (code: Code) => {
      const web = writeChart(app, "web", [
        service("{{ .Release.Name }}", 30080),
        ...(isFirst ? [service("moves")] : []),
      ]);
      const other = writeChart(app, "other", [configMap("other"), ...(isFirst ? [] : [service("moves")])]);
      const { resource } = code.chart(name, web, { wait: false });
      code.chart("other", other, { wait: false, dependsOn: [resource] });
    };
    await app.deploy(edit("one", true));
    const unchanged = await site().watch(service("moves"));

    await app.deploy(edit("two", false));

    await unchanged();
    await site().expectGone(service("one"));
    expect((await site().live(service("two"))).spec.ports[0].nodePort).toBe(30080);
  });
});

describe("a manifest's YAML", () => {
  const kubectl = async (app: Share, ...args: string[]) =>
    (await app.project.run("kubectl", ["--kubeconfig", site().kubeconfig, ...args])).stdout;
  const custom = (kind: string, name: string, spec: string) =>
    `apiVersion: example.com/v1\nkind: ${kind}\nmetadata:\n  name: ${name}\nspec:\n${spec}`;

  story("gives the same objects as kubectl apply, as text, through a token and from a file", async (app) => {
    const ways = ["kubectl", "text", "token", "windows", "file"];
    await site().plant(crd("example.com/v1", "Sample"), ...ways.map(namespace));
    const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  key: |+\n    hunter2\n\n";
    const yaml = [secret, ...AWKWARD_SPECS.map((one, index) => custom("Sample", `s${index}`, one))].join(
      "--- # next\n",
    );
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
    expect(expected).toHaveLength(AWKWARD_SPECS.length + 1);
    expect(expected[0]).toContain(":1234567890123456789");
    for (const way of ways.slice(1)) expect({ [way]: await live(way) }).toEqual({ [way]: expected });
    expect(text).not.toContain("hunter2");
  });

  story("installs and upgrades as a CRD and its object behind one token, and as a kustomization", async (app) => {
    app.project.writeFile("base/map.yaml", JSON.stringify(configMap("map", { a: "b" })));
    const edit = (id: string, password: string) => {
      const yaml = `${JSON.stringify(crd("example.com/v1", "Token"))}\n---\n${custom("Token", "one", `  id: ${id}\n`)}`;
      const path = app.project.writeFile("bundle.yaml", yaml);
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

  test("behind a token is refused for what text is refused for, and no error quotes it", async () => {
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
});
