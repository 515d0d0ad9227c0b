import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { DataResource, TerraformOutput, TerraformStack } from "cdktf";
import { LiveValue, Patch, type PatchProps } from "cdktf-kube-lifecycle";
import { GkeCluster } from "cdktf-kube-lifecycle/gke";
import type { KubeObject } from "../sandbox";
import { GkeSandbox } from "../sandbox/google/scenario";
import { Code, useSite } from "./edits/site";
import { configMap, deployment, object } from "./teardown/objects";

const site = useSite();

function patch(code: Code, id: string, { apiVersion, kind, metadata }: KubeObject, fields: PatchProps["patch"]) {
  const target = { apiVersion, kind, name: metadata.name, namespace: metadata.namespace };
  return new code.lib.Patch(code.stack, id, { cluster: code.cluster, target, patch: fields });
}
const data = async (one: KubeObject) => (await site().live(one)).data;
const records = () => site().kube.api.list("/api/v1/secrets?labelSelector=kube-lifecycle/patched");

test("a patch waits for its object, follows the code, and leaves the old values behind", async () => {
  const app = await site().app();
  const dns = configMap("kube-system/dns", { Corefile: "old", extra: "old", other: "theirs" });
  const login = object("v1", "Secret", "default/login", { stringData: { password: "their-password" } });
  const web = deployment("default/web");
  await site().plant(login, web);
  const pod = async () => (await site().live(web)).spec.template.spec;
  const [podBefore, loginBefore] = [await pod(), await data(login)];
  const Corefile = 'a ${b} %{c} "d"\n';
  const containers = [
    { name: "main", resources: { limits: { cpu: 0.5 } } },
    { name: "side", image: "sandbox.invalid/side" },
  ];
  const others = (code: Code) => {
    patch(code, "login", login, { stringData: { password: code.lib.SecretValue.fromFile("password.txt") } });
    patch(code, "web", web, { spec: { template: { spec: { containers } } } });
  };
  app.project.writeFile("password.txt", "first-password\n");

  const first = await app.deploy(
    (code) => [others(code), patch(code, "dns", dns, { data: { Corefile, extra: null, added: "new" } })],
    { on: [[/Waiting for ConfigMap kube-system\/dns/, () => site().plant(dns)]] },
  );
  expect(await data(dns)).toEqual({ Corefile, added: "new", other: "theirs" });
  expect(await data(login)).toEqual({ password: btoa("first-password") });
  expect((await pod()).containers).toMatchObject([
    { image: "sandbox.invalid/app", resources: { limits: { cpu: "500m" } } },
    { name: "side" },
  ]);
  expect((await app.project.plan()).changes).toEqual([]);

  // A narrower patch and a new secret.
  app.project.writeFile("password.txt", "second-password\n");
  const second = await app.deploy((code) => [others(code), patch(code, "dns", dns, { data: { Corefile: "newer" } })]);
  expect(second.text).not.toMatch(/helm_release\S+ (will|must) be/);
  expect(await data(dns)).toEqual({ Corefile: "newer", extra: "old", other: "theirs" });
  expect(await data(login)).toEqual({ password: btoa("second-password") });

  // One is renamed, and the others are removed.
  const third = await app.deploy((code) => patch(code, "renamed", dns, { data: { Corefile: "newer" } }));
  expect([await pod(), await data(login)]).toEqual([podBefore, loginBefore]);
  expect((await data(dns)).Corefile).toBe("newer");

  const last = await app.project.destroy();
  expect(await data(dns)).toEqual(dns.data);
  expect(await records()).toEqual([]);
  const printed = [first, second, third, last].map(({ text }) => text).join();
  for (const secret of ["first-password", "second-password", "their-password"]) {
    for (const form of [secret, btoa(secret)]) expect(printed).not.toContain(form);
  }
});

test("a patch follows another resource, and leaves what others changed and what protects data", async () => {
  const app = await site().app();
  const settings = configMap("default/settings", { a: "old", b: "old" });
  await site().plant(settings);
  const edit = (input: string) => (code: Code) => {
    const source = new DataResource(code.stack, "source");
    source.addOverride("input", input);
    patch(code, "settings", settings, {
      metadata: { annotations: { "kube-lifecycle/keep": "true" } },
      data: { a: source.getStringAttribute("output"), b: "new" },
    });
  };
  await app.deploy(edit("one"));
  await app.deploy(edit("two"));
  const rival = await (await site().app()).tryDeploy((code) => patch(code, "rival", settings, { data: { b: "mine" } }));
  expect(rival.text).toContain("is patched by app/settings of another app");
  expect(await data(settings)).toEqual({ a: "two", b: "new" });
  const path = await site().kube.api.pathOf(settings);
  await site().kube.api.request("PATCH", path, { data: { b: "by hand" } }, "application/merge-patch+json");

  const { text } = await app.deploy(() => {});

  expect(await site().live(settings)).toMatchObject({
    metadata: { annotations: { "kube-lifecycle/keep": "true" } },
    data: { a: "old", b: "by hand" },
  });
  expect(text).toContain("data.b of ConfigMap default/settings stays");
});

test("a patch that the API server rejects names the field, and no secret", async () => {
  const app = await site().app();
  const web = await site().plant(deployment("default/rejected"));
  app.project.writeFile("password.txt", "Not A Valid Name");

  const { exitCode, text } = await app.tryDeploy((code) => {
    const serviceAccountName = code.lib.SecretValue.fromFile("password.txt");
    patch(code, "web", web, { spec: { template: { spec: { serviceAccountName } } } });
  });

  expect([exitCode, text]).toEqual([1, expect.stringContaining("spec.template.spec.serviceAccountName")]);
  expect(text).not.toContain("Valid Name");
  expect((await site().live(web)).spec).toEqual(web.spec);
});

test("a patch and a live value work in the stack that creates the cluster", async () => {
  const sandbox = await GkeSandbox.start("new");
  try {
    const project = await sandbox.project((app) => {
      const stack = new TerraformStack(app, "app");
      new GoogleProvider(stack, "google");
      const cluster = new GkeCluster(stack, "cluster", { name: "new", location: "europe-west1-b" });
      cluster.addNodePool("apps", { machineType: "e2-medium" });
      const target = { apiVersion: "v1", kind: "Namespace", name: "kube-public" };
      new Patch(stack, "label", { cluster, target, patch: { metadata: { labels: { "example.com/team": "shop" } } } });
      const team = new LiveValue(stack, "team", { cluster, target, field: 'metadata.labels["example.com/team"]' });
      new TerraformOutput(stack, "owner", { value: team.stringValue });
    });

    await project.deploy();
    expect(await project.stack().output()).toMatchObject({ owner: "shop" });

    expect((await project.destroy()).text).toContain("The patch of metadata.labels.example.com/team of Namespace");
  } finally {
    await sandbox.stop();
  }
});
