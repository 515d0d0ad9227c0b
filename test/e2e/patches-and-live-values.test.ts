import { DataResource, TerraformOutput } from "cdktf";
import type { PatchProps } from "cdktf-kube-lifecycle";
import type { KubeObject } from "../sandbox";
import { runCli } from "./edits/cli";
import { Code, useSite } from "./edits/site";
import { useStories } from "./edits/stories";
import { configMap, deployment, object, service } from "./teardown/objects";

const site = useSite();
const story = useStories(site);

function patch(code: Code, id: string, { apiVersion, kind, metadata }: KubeObject, fields: PatchProps["patch"]) {
  const target = { apiVersion, kind, name: metadata.name, namespace: metadata.namespace };
  return new code.lib.Patch(code.stack, id, { cluster: code.cluster, target, patch: fields });
}
const data = async (one: KubeObject) => (await site().live(one)).data;
const records = () => site().kube.api.list("/api/v1/secrets?labelSelector=kube-lifecycle/patched");

story("a patch waits for its object, follows the code, and leaves the old values behind", async (app) => {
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

  await app.deploy(
    (code) => [others(code), patch(code, "dns", dns, { data: { Corefile, extra: null, added: "new" } })],
    { on: [[/Waiting for ConfigMap kube-system\/dns/, () => site().plant(dns)]] },
  );
  expect(await data(dns)).toEqual({ Corefile, added: "new", other: "theirs" });
  expect(await data(login)).toEqual({ password: btoa("first-password") });
  expect((await pod()).containers).toMatchObject([
    { image: "sandbox.invalid/app", resources: { limits: { cpu: "500m" } } },
    { name: "side" },
  ]);
  expect((await app.plan()).changes).toEqual([]);

  // A narrower patch and a new secret.
  app.project.writeFile("password.txt", "second-password\n");
  const second = await app.deploy((code) => [others(code), patch(code, "dns", dns, { data: { Corefile: "newer" } })]);
  expect(second.text).not.toMatch(/helm_release\.(dns|login|web)/);
  expect(await data(dns)).toEqual({ Corefile: "newer", extra: "old", other: "theirs" });
  expect(await data(login)).toEqual({ password: btoa("second-password") });

  // One is renamed, and the others are removed.
  await app.deploy((code) => patch(code, "renamed", dns, { data: { Corefile: "newer" } }));
  expect([await pod(), await data(login)]).toEqual([podBefore, loginBefore]);
  expect((await data(dns)).Corefile).toBe("newer");

  await app.destroy();
  expect(await data(dns)).toEqual(dns.data);
  expect(await records()).toEqual([]);
  for (const secret of ["first-password", "second-password", "their-password"]) {
    for (const form of [secret, btoa(secret)]) expect(app.printed).not.toContain(form);
  }
});

story("a patch follows another resource, and leaves what others changed and what protects data", async (app) => {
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

story("a live value is waited for, and its object's loss stops neither a repair nor a destroy", async (app) => {
  const front = service("default/front");
  await app.deploy(({ lib, stack, cluster }) => {
    const { resource } = new lib.Manifest(stack, "front", { cluster, objects: [front], wait: false });
    const options = { cluster, target: { apiVersion: "v1", kind: "Service", name: "front" }, dependsOn: [resource] };
    const host = lib.LiveValue.loadBalancerHostname(stack, "host", options);
    const port = new lib.LiveValue(stack, "port", { ...options, field: "spec.ports[0].port" }).numberValue;
    new lib.Manifest(stack, "user", { cluster, objects: [configMap("user", { host })] });
    new TerraformOutput(stack, "number", { value: port });
  });
  const expectFollowed = async () => {
    const { hostname } = (await site().live(front)).status.loadBalancer.ingress[0];
    expect((await site().live(configMap("user"))).data).toEqual({ host: expect.stringContaining(hostname) });
  };
  const lose = async () => {
    const { api } = site().kube;
    await api.delete(await api.pathOf(front));
    await api.waitFor(await api.pathOf(front), (found) => !found);
  };
  await expectFollowed();
  expect(await app.project.stack().output()).toEqual({ number: 80 });
  expect((await app.plan()).empty).toBe(true);

  await app.last();
  await lose();
  expect((await app.project.tryPlan()).text).toContain("Service front has gone");
  await runCli(app, "repair");
  await app.project.deploy();
  await expectFollowed();

  await lose();
  await app.destroy();
  await site().expectGone(configMap("user"));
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
