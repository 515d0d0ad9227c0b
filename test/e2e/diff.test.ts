import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DataResource, TerraformVariable } from "cdktf";
import { docOf } from "../../lib/runtime/releases/documents";
import { refuseImmutable } from "../../lib/runtime/releases/immutable";
import type { KubeObject } from "../sandbox";
import { diffOf, linesOf, runCli } from "./edits/cli";
import { Code, useSite, writeChart } from "./edits/site";
import { claim, configMap, deployment, job, object, service, statefulSet } from "./teardown/objects";

const site = useSite({ http: true });

const definition = (properties: object) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", {
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [
        { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object", properties } } },
      ],
    },
  });

const SHOP = `
{{- $kept := lookup "v1" "Secret" .Release.Namespace "key" }}
apiVersion: v1
kind: Secret
metadata: { name: key }
data:
  key: {{ dig "data" "key" (randAlphaNum 20 | b64enc) $kept }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 1
  selector: { matchLabels: { app: web } }
  template:
    metadata:
      labels: { app: web }
      annotations: { roll: {{ randAlphaNum 8 | quote }} }
    spec:
      containers:
        - name: main
          image: sandbox.invalid/app:{{ .Values.app.tag }}
          resources: { limits: { cpu: 0.5, memory: 1024Mi } }
          env:
            - { name: URL, value: "db://shop:{{ .Values.app.password }}@db" }
            - { name: LOUD, value: {{ .Values.app.password | upper | b64enc }} }
            - { name: ROLE, value: {{ .Values.role | quote }} }
            {{- if .Values.legacy }}
            - { name: OLD, value: {{ printf "a:%s" .Values.app.password | b64enc }} }
            {{- end }}
`;

test("diff says what a deploy then does, field by field, with read access alone and no secret", async () => {
  const { kube } = site();
  const app = await site().app();
  const hook = job("migrate", {}, { annotations: { "helm.sh/hook": "pre-install,pre-upgrade" } });
  const [data, moving, theirs] = [
    claim("shop/data"),
    configMap("default/moving"),
    configMap("default/theirs", { a: "1" }),
  ];
  const [patched, unpatched] = ["patched", "unpatched"].map((name) => configMap(`default/${name}`, { mode: "old" }));
  await site().plant(theirs, patched, unpatched);
  const code =
    (version: 1 | 2, mode = "new") =>
    (code: Code) => {
      const isNew = version === 2;
      const crds = {
        "crds/widget.yaml": JSON.stringify(
          definition(isNew ? { size: { type: "integer" } } : { a: { type: "string" } }),
        ),
      };
      const chart = writeChart(
        app,
        "shop",
        [SHOP, hook, ...(isNew ? [] : [data, service("shop/old", {}, "ClusterIP")])],
        crds,
      );
      const password = code.lib.SecretValue.fromVariable(
        new TerraformVariable(code.stack, "password", { sensitive: true }),
      );
      const role = new DataResource(code.stack, "role", { triggersReplace: { version } }).getStringAttribute("id");
      code.chart("shop", chart, {
        namespace: "shop",
        values: { app: { tag: `v${version}`, password }, role, legacy: !isNew },
      });
      const settings = configMap("default/settings", { file: `one\ntwo\n${version}\nfour\n` });
      code.manifest("first", [settings, job("default/once", { args: [`${version}`] }), ...(isNew ? [] : [moving])], {
        name: "first",
      });
      if (isNew) code.manifest("second", [moving, { ...theirs, data: { a: "2" } }], { adopt: true });
      else code.manifest("leaving", [deployment("default/leaving"), statefulSet("default/db", { data: undefined })]);
      const target = { apiVersion: "v1", kind: "ConfigMap", name: isNew ? "patched" : "unpatched" };
      new code.lib.Patch(code.stack, target.name, { cluster: code.cluster, target, patch: { data: { mode } } });
    };
  const [oldPassword, newPassword] = ["first-hunter2", "second-hunter2"];

  app.project.env.TF_VAR_password = oldPassword;
  await app.write(code(1));
  expect(linesOf(await diffOf(app))).toEqual([
    "change ConfigMap default/unpatched",
    ...["ConfigMap default/moving", "ConfigMap default/settings", "CustomResourceDefinition widgets.example.com"].map(
      (one) => `create ${one}`,
    ),
    ...[
      "Deployment default/leaving",
      "Deployment shop/web",
      "Job default/once",
      "Job shop/migrate",
      "Namespace shop",
    ].map((one) => `create ${one}`),
    ...["PersistentVolumeClaim shop/data", "Secret shop/key", "Service shop/old", "StatefulSet default/db"].map(
      (one) => `create ${one}`,
    ),
    "unknown app/shop",
  ]);
  await app.project.deploy();
  expect(await runCli(app, "diff")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("changes nothing") });

  await kube.api.patch("/apis/apps/v1/namespaces/shop/deployments/web", { spec: { replicas: 3 } });
  app.project.env.TF_VAR_password = newPassword;
  await app.write(code(2));
  await app.project.stack().plan({ args: ["-out=saved"] });
  const plan = ["--plan", join(app.project.stack().dir, "saved")];
  const requests = kube.door.requests.length;
  const changes = await diffOf(app, ...plan);
  expect(kube.door.requests.slice(requests).filter(({ method }) => method !== "GET")).toEqual([]);
  expect(readdirSync(join(app.project.outdir, "stacks"))).toEqual(["app"]);
  expect(linesOf(changes)).toEqual([
    "adopt ConfigMap default/theirs",
    ...["ConfigMap default/patched", "ConfigMap default/settings", "ConfigMap default/unpatched"].map(
      (one) => `change ${one}`,
    ),
    "change CustomResourceDefinition widgets.example.com",
    "change Deployment shop/web",
    "delete Deployment default/leaving",
    "delete Service shop/old",
    "keep PersistentVolumeClaim shop/data",
    "keep StatefulSet default/db",
    "move ConfigMap default/moving",
    "recreate Job default/once",
    "recreate Job shop/migrate",
    "unknown app/shop",
  ]);
  const named = (name: string) => changes.find((change) => change.name === name)!;
  expect(changes.slice(0, 2).map(({ name, reason }) => [name, reason])).toEqual([
    ["data", "it may hold data"],
    ["db", "it would take PersistentVolumeClaim default/data-db-0 along, which may hold data"],
  ]);
  const main = "spec.template.spec.containers[main]";
  expect(named("web").fields).toEqual([
    { field: "spec.replicas", before: 3, after: 1 },
    { field: "spec.template.metadata.annotations.roll", random: true },
    { field: `${main}.image`, before: "sandbox.invalid/app:v1", after: "sandbox.invalid/app:v2" },
    { field: `${main}.env[URL].value`, hidden: "both" },
    { field: `${main}.env[LOUD].value`, hidden: "both" },
    { field: `${main}.env[OLD].value`, hidden: "before" },
    { field: `${main}.env[ROLE].value`, before: expect.any(String), knownAtApply: true },
  ]);
  expect(named("theirs").fields).toEqual([{ field: "data.a", before: "1", after: "2" }]);
  expect(named("unpatched").fields).toEqual([{ field: "data.mode", before: "new", after: "old" }]);
  expect(named("migrate").hook).toBe("pre-install,pre-upgrade");
  expect(JSON.stringify(changes)).not.toMatch(/hunter2/i);

  const unchanged = await site().watch(data, moving, theirs, statefulSet("default/db", {}));
  await app.project.stack().run(["apply", "-no-color", "saved"]);
  await unchanged();
  await site().expectGone(deployment("default/leaving"), service("shop/old"));
  expect((await site().live(deployment("shop/web"))).spec.replicas).toBe(1);

  await app.write(code(2, "newer"));
  expect((await runCli(app, "diff")).stdout).toContain('~ data.mode: "new" -> "newer"');

  await app.write((edited) => [code(2)(edited), edited.manifest("rival", [patched])]);
  const stale = await runCli(app, "diff", ...plan);
  expect([stale.exitCode, stale.text]).toEqual([2, expect.stringContaining("as it is now")]);
  const refused = await runCli(app, "diff");
  expect(refused.stdout).toMatch(/! block ConfigMap default\/patched \(app\/rival\): .* this app did not create it/);
  expect(refused.exitCode).toBe(2);
});

test("diff follows an object from one stack to the next, and renders for a cluster that does not exist yet", async () => {
  const app = await site().app();
  const [moving, leaving] = [configMap("default/between"), configMap("default/behind")];
  const chart = (name: string, objects: object[]) => writeChart(app, name, [configMap(`default/${name}`), ...objects]);
  await app.write((code) => [
    code.chart("a", chart("a", [moving, leaving])),
    code.chart("b", chart("b", []), {}, code.later),
  ]);
  expect(linesOf(await diffOf(app))).toContain("unknown later");
  await app.project.deploy();
  await app.write((code) => [code.chart("a", chart("a", [])), code.chart("b", chart("b", [moving]), {}, code.later)]);
  expect(linesOf(await diffOf(app))).toEqual(["delete ConfigMap default/behind", "move ConfigMap default/between"]);

  const fresh = await site().app();
  await fresh.project.synth((root) => {
    const { lib, stack } = new Code(site().library.root, root, site().kubeconfig, { orderingOnly: true });
    const host = `https://${new DataResource(stack, "cloud", {}).getStringAttribute("id")}.invalid`;
    const connection = lib.ClusterConnection.fromToken({ host, token: lib.SecretValue.fromEnvironment("TOKEN") });
    const cluster = new lib.ExistingCluster(stack, "new", { connection });
    const crds = { "crds/widget.yaml": JSON.stringify(definition({})) };
    const values = { app: { tag: "v1", password: "plain" }, role: "none" };
    new lib.HelmChart(stack, "shop", {
      cluster,
      namespace: "shop",
      values,
      chart: writeChart(fresh, "shop", [SHOP], crds),
    });
  });
  expect(linesOf(await diffOf(fresh)).filter((line) => !line.includes("kubernetes_"))).toEqual(
    ["CustomResourceDefinition widgets.example.com", "Deployment shop/web", "Namespace shop", "Secret shop/key"]
      .map((one) => `create ${one}`)
      .concat("unknown the cluster"),
  );
});

test("diff names what a cut-off deploy has left with no release, but not what an earlier one has kept", async () => {
  const { api } = site().kube;
  const app = await site().app();
  const only = (names: string[]) => (code: Code) =>
    names.map((name) => code.manifest(name, [name === "stays" ? configMap(name) : claim(name)], { name }));
  await app.deploy(only(["stays", "cut-off", "earlier"]));
  await app.deploy(only(["stays", "cut-off"]));
  // As Helm's uninstall does, before the deploy's last step.
  await api.delete("/api/v1/namespaces/default/secrets/sh.helm.release.v1.cut-off.v1");

  await app.write(only(["stays"]));

  expect(linesOf(await diffOf(app))).toEqual(["keep PersistentVolumeClaim default/cut-off"]);
});

test("the fields that diff takes for immutable are those that the API server refuses to change", async () => {
  const { kube } = site();
  const rbac = "rbac.authorization.k8s.io";
  const role = (name: string) => ({ roleRef: { apiGroup: rbac, kind: "ClusterRole", name } });
  const [web, db] = [deployment("default/fixed"), statefulSet("default/fixed", { data: undefined })];
  const other = deployment("default/other").spec;
  const pod = object("v1", "Pod", "default/fixed", {
    spec: { ...other.template.spec, automountServiceAccountToken: false },
  });
  const main = (fields: object) => ({ spec: { ...pod.spec, containers: [{ ...pod.spec.containers[0], ...fields }] } });
  const [data, type] = [
    claim("default/fixed"),
    object("storage.k8s.io/v1", "StorageClass", "fixed", { provisioner: "a" }),
  ];
  const cases: [KubeObject, object[]][] = [
    [web, [{ spec: other }, { spec: { ...web.spec, replicas: 0 } }]],
    [
      db,
      [
        { serviceName: "a" },
        { volumeClaimTemplates: statefulSet("a/b", { logs: undefined }).spec.volumeClaimTemplates },
        { minReadySeconds: 1 },
      ].map((spec) => ({ spec: { ...db.spec, ...spec } })),
    ],
    [pod, [main({ image: "sandbox.invalid/other" }), main({ args: ["a"] })]],
    [data, [{ spec: { ...data.spec, accessModes: ["ReadWriteMany"] } }]],
    [type, [{ provisioner: "b" }, { allowVolumeExpansion: true }]],
    [
      object(`${rbac}/v1`, "RoleBinding", "default/fixed", role("view")),
      [role("edit"), { roleRef: { ...role("view").roleRef, apiGroup: "" } }],
    ],
    [{ ...configMap("default/fixed", { a: "1" }), immutable: true }, [{ data: { a: "2" } }]],
    [object("v1", "Secret", "default/fixed", { type: "a" }), [{ type: "b" }, { stringData: { a: "1" } }]],
    [object("scheduling.k8s.io/v1", "PriorityClass", "fixed", { value: 1 }), [{ value: 2 }, { description: "a" }]],
  ];
  for (const [before, edits] of cases) {
    const live = await kube.api.apply(before);
    for (const edit of edits) {
      const after = { ...before, ...edit };
      const path = `${await kube.api.pathOf(before)}?dryRun=All&force=true&fieldManager=sandbox`;
      const refuses = (attempt: Promise<unknown>) =>
        attempt.then(
          () => false,
          ({ status }) => status === 422,
        );
      const [ours, theirs] = await Promise.all([
        refuses(refuseImmutable(undefined as never, docOf(after), live, docOf(before))),
        refuses(kube.api.request("PATCH", path, after, "application/apply-patch+yaml")),
      ]);
      expect({ kind: before.kind, edit, refused: ours }).toEqual({ kind: before.kind, edit, refused: theirs });
    }
  }
});
