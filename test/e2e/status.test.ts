import type { KubeObject } from "../sandbox";
import { runCli } from "./edits/cli";
import { Code, useSite, writeChart } from "./edits/site";
import { claim, configMap, deployment, object, statefulSet } from "./teardown/objects";

const site = useSite();

const edit = async (one: KubeObject, patch: object) =>
  site().kube.api.request("PATCH", await site().kube.api.pathOf(one), patch, "application/merge-patch+json");
const remove = async (one: KubeObject) => site().kube.api.delete(await site().kube.api.pathOf(one));

const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
const definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things.example.com", {
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Thing", plural: "things" },
    versions: [{ name: "v1", served: true, storage: true, schema }],
  },
});

test("status names what was changed by hand, and a deploy repairs it on request", async () => {
  const app = await site().app();
  const [web, gone, db] = [deployment("default/web"), deployment("default/gone"), statefulSet("default/db", {})];
  web.spec.replicas = db.spec.replicas = 1;
  web.spec.template.spec.containers[0].resources = { limits: { cpu: 0.5, memory: "1024Mi" } };
  db.spec.persistentVolumeClaimRetentionPolicy.whenScaled = "Delete";
  const thing = object("example.com/v1", "Thing", "default/thing", { spec: { size: 1 } });
  const login = object("v1", "Secret", "default/login", { stringData: { password: "deployed-password" } });
  const sloppy = { ...configMap("default/sloppy", { a: "b", c: "d" }), unknownField: true };
  const [theirs, data] = [configMap("default/theirs", { a: "old" }), claim("default/data")];
  const ours = { key: "team", operator: "Exists" };
  const webhook = {
    ...{ name: "filled.example.com", sideEffects: "None", admissionReviewVersions: ["v1"], timeoutSeconds: 5 },
    clientConfig: { url: "https://filled.invalid", caBundle: "" },
    namespaceSelector: { matchExpressions: [ours] },
  };
  const hooks = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "filled", {
    webhooks: [webhook],
  });
  const editWebhook = async (manager: string, fields: object) =>
    site().kube.api.request(
      "PATCH",
      `${await site().kube.api.pathOf(hooks)}?fieldManager=${manager}`,
      { webhooks: [{ name: webhook.name, ...fields }] },
      "application/strategic-merge-patch+json",
    );
  await site().plant(theirs);
  const chart = writeChart(app, "chart", [login, sloppy]);
  const code = (extra: KubeObject[]) => (code: Code) => {
    code.manifest("shop", [definition, web, gone, db, thing, ...extra], { name: "shop", wait: false });
    code.manifest("filled", [hooks], { inferContract: false });
    const { resource } = code.chart("chart", chart);
    resource.disableOpenapiValidation = true;
    const target = { apiVersion: "v1", kind: "ConfigMap", name: "theirs" };
    new code.lib.Patch(code.stack, "patch", { cluster: code.cluster, target, patch: { data: { a: "new" } } });
    // It overrides the chart, and must neither count as drift nor be undone by a repair.
    const over = { target: { ...target, name: "sloppy" }, patch: { data: { c: "patched" } }, dependsOn: [resource] };
    new code.lib.Patch(code.stack, "over", { cluster: code.cluster, stage: code.cluster.stages.workloads, ...over });
  };
  await app.deploy(code([data]));
  await app.deploy(code([]));
  await edit(web, { metadata: { labels: { added: "by-hand" } }, spec: { minReadySeconds: 1 } });
  // What an injector or AKS adds to a webhook is no drift, and a repair leaves it.
  const added = {
    clientConfig: { caBundle: btoa("a certificate") },
    namespaceSelector: { matchExpressions: [ours, { key: "control-plane", operator: "DoesNotExist" }] },
  };
  await editWebhook("injector", { clientConfig: added.clientConfig });
  await editWebhook("admissionsenforcer", { namespaceSelector: added.namespaceSelector });
  const clean = await runCli(app, "status");
  expect([clean.exitCode, clean.stdout]).toEqual([
    0,
    expect.stringMatching(/^Kept:\n.*Claim default\/data.*\n\nThe cluster is/),
  ]);

  await remove(gone);
  await edit(web, { metadata: { annotations: { "kube-lifecycle/keep": "true" } }, spec: { replicas: 3 } });
  await edit(db, { spec: { replicas: 2 } });
  await edit(thing, { spec: { size: 2, more: true } });
  await edit(login, { stringData: { password: "edited-password" } });
  await edit(sloppy, { data: { a: null } });
  await edit(theirs, { data: { a: "by hand" } });
  const drifted = await runCli(app, "status", "--format", "json");

  expect(drifted.exitCode).toBe(1);
  expect(JSON.parse(drifted.stdout).findings.map(({ name, state, fields }) => [name, state, fields])).toEqual([
    ["sloppy", "edited", [{ field: "data.a", deployed: "b" }]],
    ["theirs", "edited", [{ field: "data.a", deployed: "new", live: "by hand" }]],
    ["gone", "deleted", undefined],
    ["web", "edited", [{ field: "spec.replicas", deployed: 1, live: 3 }]],
    ["data", "kept", undefined],
    ["login", "edited", [{ field: "data.password", hidden: true }]],
    ["db", "edited", [{ field: "spec.replicas", deployed: 1, live: 2 }]],
    ["thing", "edited", [{ field: "spec.size", deployed: 1, live: 2 }]],
  ]);
  expect((await site().live(web)).spec.replicas).toBe(3);

  await editWebhook("kubectl-edit", { timeoutSeconds: 9 });
  const unchanged = await site().watch(web, db, thing, login, data);
  expect((await runCli(app, "repair")).text).toContain("The next deploy of app repairs drift.");
  const { text } = await app.project.deploy();

  await unchanged();
  expect(text).not.toMatch(/helm_release\S+ (will|must) be/);
  expect(text).toContain("StatefulSet default/db is not repaired");
  expect(await site().live(web)).toMatchObject({
    metadata: { labels: { added: "by-hand" }, annotations: { "kube-lifecycle/keep": "true" } },
    spec: { replicas: 1, minReadySeconds: 1 },
  });
  expect((await site().live(sloppy)).data).toEqual({ a: "b", c: "patched" });
  expect((await site().live(thing)).spec).toEqual({ size: 1, more: true });
  expect((await site().live(hooks)).webhooks).toMatchObject([{ ...added, timeoutSeconds: 5 }]);
  expect((await app.project.plan()).changes).toEqual([]);

  const [record] = await site().kube.api.list("/api/v1/secrets?labelSelector=name%3Dshop-crds");
  await remove({ ...record, apiVersion: "v1", kind: "Secret" });
  const after = await runCli(app, "status");
  expect(after.stdout.match(/^ {2}\w+ \S+/gm)).toEqual([
    "  Release default/shop-crds",
    "  StatefulSet default/db",
    "  PersistentVolumeClaim default/data",
  ]);
  expect(after.stdout).toContain("spec.replicas: 2, but was deployed as 1");
  expect(after.stdout).toMatch(/If a deploy failed or was cut off, run it again\.\n.*kube-lifecycle repair/);
});
