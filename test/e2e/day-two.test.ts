import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { charts, crd, FinalizerController, orThrow, waitFor } from "../sandbox";
import { type Deployment, type Edit, useSite, writeChart } from "./edits/site";
import { claim, configMap, deployment, job, namespace, object, service } from "./teardown/objects";

const site = useSite();

const withSchema = (definition, properties) => {
  const spec = { type: "object", properties };
  definition.spec.versions[0].schema.openAPIV3Schema = { type: "object", properties: { spec } };
  return definition;
};

/** Kills Terraform while Helm waits for the pods of this app. */
async function killWhileWaiting(app: Deployment, edit: Edit, pods: string, image = "sandbox.invalid/app") {
  const isNew = (pod) => pod.metadata.labels?.app === pods && pod.spec.containers[0].image === image;
  const [release, kill] = [site().kubelet.hold(isNew), new AbortController()];
  const running = app.tryDeploy(edit, { kill: kill.signal });
  await waitFor("the new pod", () => site().kubelet.pods().some(isNew));
  kill.abort();
  await running;
  release();
}

describe("after Terraform was killed", () => {
  const objects = (name: string, image = "sandbox.invalid/app") => {
    const web = deployment(`default/${name}`, name);
    web.spec.template.spec.containers[0].image = image;
    return [claim(name), service(name), web];
  };

  test("in an install or an upgrade, the same deploy recovers, with the same UIDs", async () => {
    const app = await site().app();
    const edit = (image?: string) => (code) => code.manifest("killed", objects("killed", image), { name: "killed" });

    await killWhileWaiting(app, edit(), "killed");
    const unchanged = await site().watch(claim("killed"), deployment("default/killed"));
    expect(await site().revisions("killed")).toEqual(["pending-install"]);
    await app.project.deploy();
    await killWhileWaiting(app, edit("two"), "killed", "two");
    expect((await site().revisions("killed")).at(-1)).toBe("pending-upgrade");
    await app.project.deploy();

    await unchanged();
    expect((await site().revisions("killed")).at(-1)).toBe("deployed");
    expect(await app.project.plan()).toMatchObject({ empty: true });
  });

  test("in an install, a destroy removes the release and its load balancer", async () => {
    const app = await site().app();
    await killWhileWaiting(app, (code) => code.manifest("lost", objects("lost"), { name: "lost" }), "lost");

    await app.project.destroy();

    await site().expectGone(...objects("lost"));
    expect(await site().revisions("lost")).toEqual([]);
  });
});

describe("one deploy is enough", () => {
  test("to move a CRD and its object to a new version, and to drop both from a manifest that stays", async () => {
    const app = await site().app();
    const thing = (version: string) => object(`versions.example.com/${version}`, "Thing", "one");
    const [first, second] = [crd("versions.example.com/v1alpha1", "Thing"), crd("versions.example.com/v1", "Thing")];
    second.spec.versions.push({ ...first.spec.versions[0], served: false, storage: false });
    const stays = configMap("versions");
    await app.deploy((code) => code.manifest("versions", [first, thing("v1alpha1"), stays]));
    const [{ uid }, unchanged] = [(await site().live(thing("v1alpha1"))).metadata, await site().watch(stays)];

    await app.deploy((code) => code.manifest("versions", [second, thing("v1"), stays]));
    expect((await site().live(thing("v1"))).metadata.uid).toBe(uid);
    await app.deploy((code) => code.manifest("versions", [stays]));

    await unchanged();
    await site().expectGone(second);
  });

  test("to remove an operator along with its object, which is finalized first", async () => {
    const app = await site().app();
    const operator = await FinalizerController.start(site().kube, {
      path: "/apis/sandbox.example.com/v1/widgets",
      finalizer: "sandbox.example.com/cleanup",
      runsIn: { namespace: "default", labels: { app: "operator" } },
    });
    const widget = object("sandbox.example.com/v1", "Widget", "own");
    const settings = (code, more) =>
      code.manifest("settings", [configMap("operated"), ...more], { stage: code.cluster.stages.config });
    await app.deploy((code) => [
      code.chart("operator", charts.controller, { controller: {} }),
      settings(code, [widget]),
    ]);
    await waitFor("the finalizer", async () => (await site().live(widget)).metadata.finalizers);

    await app.deploy((code) => settings(code, []));

    expect(await site().kube.api.get("/apis/sandbox.example.com/v1/namespaces/default/widgets/own")).toBeUndefined();
    expect(operator.orphans()).toEqual([]);
    expect(await site().revisions("operator")).toEqual([]);
  });

  test("for a manifest that lists its own namespace, and for 5 MB of CRDs", async () => {
    const app = await site().app();
    const text = () => randomBytes(30_000).toString("hex") + "A field of a large API. ".repeat(6000);
    const definitions = Array.from({ length: 25 }, (_, at) =>
      withSchema(crd("large.example.com/v1", `Kind${at}`), { size: { type: "integer", description: text() } }),
    );
    const small = [namespace("shop"), object("large.example.com/v1", "Kind7", "shop/one", { spec: { size: 1 } })];
    await app.write((code) => code.manifest("bundle", [...definitions, ...small], { namespace: "shop" }));

    expect((await app.project.plan()).output.length).toBeLessThan(100_000);
    await app.project.deploy();

    await site().watch(...definitions, ...small);
    expect(await app.project.plan()).toMatchObject({ empty: true });
  });
});

test("a changed Job runs anew; another immutable field is named, and recreated on opt-in, unless it is a claim's", async () => {
  const app = await site().app();
  const disks = (type: string) =>
    object("storage.k8s.io/v1", "StorageClass", "disks", { provisioner: "example.com/disk", parameters: { type } });
  const deploy = (image: string, type: string, storageClass: string, props = {}) =>
    app.tryDeploy((code) =>
      code.manifest("all", [job("migrate", { image }), disks(type), claim("fixed", storageClass)], {
        wait: false,
        ...props,
      }),
    );
  orThrow(await deploy("one", "a", "disks"));
  const [before, unchanged] = [await site().uids(job("migrate")), await site().watch(claim("fixed"))];

  expect((await deploy("two", "a", "disks")).exitCode).toBe(0);
  expect(await site().uids(job("migrate"))).not.toEqual(before);
  expect((await deploy("two", "b", "disks")).text).toMatch(
    /StorageClass disks: parameters: .* recreateOnImmutableChange/,
  );
  const recreating = { recreateOnImmutableChange: true };
  expect((await deploy("two", "b", "other", recreating)).text).toContain("It is never recreated");
  expect((await deploy("two", "b", "disks", recreating)).exitCode).toBe(0);

  await unchanged();
  expect((await site().live(disks("b"))).parameters).toEqual({ type: "b" });
});

describe("the cluster has what the code says", () => {
  test("when a chart's last value is removed, and when its crds/ gain a field; a misspelt field is an error", async () => {
    const app = await site().app();
    const template = JSON.stringify(configMap("valued", { colour: "{{ .Values.colour }}" }));
    const thing = (spec) => object("fields.example.com/v1", "Thing", "one", { spec });
    const edit = (fields: string[], values: object | undefined, spec: object) => (code) => {
      const properties = Object.fromEntries(fields.map((field) => [field, { type: "integer" }]));
      const definition = JSON.stringify(withSchema(crd("fields.example.com/v1", "Thing"), properties));
      const chart = writeChart(app, "fields", [template], {
        "values.yaml": "colour: grey",
        "crds/a.yaml": definition,
        ".helmignore": "# Not for Helm\r\ncrds/kustomization.yaml\r\n",
        "crds/kustomization.yaml": "resources: [a.yaml]",
      });
      code.chart("fields", chart, { values, stage: code.cluster.stages.controllers });
      code.manifest("thing", [thing(spec)]);
    };
    await app.deploy(edit(["a"], { colour: "red" }, { a: 1 }));

    await app.deploy(edit(["a", "b"], undefined, { a: 1, b: 2 }));
    const misspelt = await app.tryDeploy(edit(["a", "b"], undefined, { a: 1, bb: 2 }));

    expect((await site().live(configMap("valued"))).data).toEqual({ colour: "grey" });
    expect((await site().live(thing({}))).spec).toEqual({ a: 1, b: 2 });
    expect([misspelt.exitCode, misspelt.text]).toEqual([1, expect.stringContaining('unknown field "spec.bb"')]);
  });

  test("when a chart with no version has a newer one, and a value changes", async () => {
    const app = await site().app();
    const { project } = app;
    const server = createServer(({ url }, response) => response.end(readFileSync(join(project.dir, "repo", url!))));
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    site().kube.onStop(() => void server.close());
    const data = { version: "{{ .Chart.Version }}", value: "{{ .Values.value }}" };
    const chart = writeChart(app, "floating", [configMap("floating", data)]);
    const publish = async (version: string) => {
      await project.run("helm", ["package", chart, "--version", version, "-d", "repo"]);
      await project.run("helm", ["repo", "index", "repo"]);
    };
    const repository = `http://127.0.0.1:${server.address().port}`;
    const edit = (value: string) => (code) => code.chart("floating", "floating", { repository, values: { value } });
    await publish("1.0.0");
    await app.deploy(edit("a"));
    await publish("2.0.0");

    await app.deploy(edit("b"));

    expect((await site().live(configMap("floating"))).data).toEqual({ version: "1.0.0", value: "b" });
  });

  test("when an app comes after a Job, with waitForJobs", async () => {
    const app = await site().app();
    const release = site().kubelet.hold((pod) => pod.metadata.labels?.["job-name"] === "first");
    const edit = (timeoutSeconds: number) => (code) => {
      const first = code.manifest("first", [job("first")], { waitForJobs: true, timeoutSeconds });
      code.manifest("then", [configMap("then")], { dependsOn: [first.resource] });
    };

    const { exitCode, text } = await app.tryDeploy(edit(8));
    await site().expectGone(configMap("then"));
    expect([exitCode, text]).toEqual([1, expect.stringContaining("Job default/first: it has not completed")]);
    release();
    await app.deploy(edit(60));

    expect((await site().live(job("first"))).status.succeeded).toBe(1);
  });
});

describe("a failure names its cause", () => {
  test("when one of two Deployments cannot be scheduled", async () => {
    const app = await site().app();
    const stuck = deployment("default/stuck");
    stuck.spec.template.spec.nodeSelector = { no: "where" };

    const { text } = await app.tryDeploy((code) =>
      code.manifest("two", [deployment("default/fine"), stuck], { timeoutSeconds: 10 }),
    );

    const explanation = text.slice(text.lastIndexOf("while it waited for"));
    expect(explanation).toMatch(/^while it waited for: - Deployment default\/stuck.*node affinity\/selector/);
    expect(explanation).not.toContain("default/fine");
  });

  // Last, as it breaks discovery for the whole cluster.
  test("when a namespace could not finish because an APIService is down", async () => {
    const app = await site().app();
    await app.deploy((code) => code.manifest("space", [namespace("unfinished")], { timeoutSeconds: 10 }));
    const spec = { group: "down.example.com", version: "v1", groupPriorityMinimum: 1, versionPriority: 1 };
    await site().plant(
      object("apiregistration.k8s.io/v1", "APIService", "v1.down.example.com", {
        spec: { ...spec, service: { namespace: "default", name: "down" }, insecureSkipTLSVerify: true },
      }),
    );

    const unchanged = await site().watch(namespace("unfinished"));

    const { text } = await app.project.destroy();

    // It cannot be told what is in it, so it is not left terminating either.
    await unchanged();
    expect(text).toMatch(/Namespace unfinished, because .*down\.example\.com.* kubectl delete namespaces unfinished/);
  });
});
