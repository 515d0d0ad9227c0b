import { randomBytes } from "node:crypto";
import { charts, crd, FinalizerController, waitFor } from "../sandbox";
import { type Code, useSite, writeChart } from "./edits/site";
import { useStories } from "./edits/stories";
import { claim, configMap, deploymentWith, job, namespace, object, withFields } from "./teardown/objects";

const site = useSite();

describe("with other edits beside it", () => {
  const story = useStories(site);

  story("one deploy moves a CRD and its object to a new version, and one drops both", async (app) => {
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

  story("one deploy removes an operator along with its object, which is finalized first", async (app) => {
    const operator = await FinalizerController.start(site().kube, {
      path: "/apis/sandbox.example.com/v1/widgets",
      finalizer: "sandbox.example.com/cleanup",
      runsIn: { namespace: "default", labels: { app: "operator" } },
    });
    const widget = object("sandbox.example.com/v1", "Widget", "own");
    const settings = (code: Code, more) =>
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

  story(
    "a changed Job runs anew; another immutable field is recreated on opt-in, unless it is a claim's",
    async (app) => {
      const disks = (type: string) =>
        object("storage.k8s.io/v1", "StorageClass", "disks", { provisioner: "example.com/disk", parameters: { type } });
      const edit = (image: string, type: string, storageClass: string, recreateOnImmutableChange = false) => {
        const objects = [job("migrate", { image }), disks(type), claim("fixed", storageClass)];
        return (code: Code) => code.manifest("all", objects, { wait: false, recreateOnImmutableChange });
      };
      await app.deploy(edit("one", "a", "disks"));
      const [before, unchanged] = [await site().uids(job("migrate")), await site().watch(claim("fixed"))];

      await app.deploy(edit("two", "a", "disks"));
      expect(await site().uids(job("migrate"))).not.toEqual(before);
      expect((await app.failToDeploy(edit("two", "b", "disks"))).text).toMatch(
        /StorageClass disks: parameters: .* recreateOnImmutableChange/,
      );
      expect((await app.failToDeploy(edit("two", "b", "other", true))).text).toContain("It is never recreated");
      await app.deploy(edit("two", "b", "disks", true));

      await unchanged();
      expect((await site().live(disks("b"))).parameters).toEqual({ type: "b" });
    },
  );

  story("a chart loses its last value, and its crds/ gain a field; a misspelt field is an error", async (app) => {
    const template = JSON.stringify(configMap("valued", { colour: "{{ .Values.colour }}" }));
    const thing = (spec) => object("fields.example.com/v1", "Thing", "one", { spec });
    const edit = (fields: string[], values: object | undefined, spec: object) => (code: Code) => {
      const properties = Object.fromEntries(fields.map((field) => [field, { type: "integer" }]));
      const chart = writeChart(app, "fields", [template], {
        "values.yaml": "colour: grey",
        "crds/a.yaml": JSON.stringify(withFields(crd("fields.example.com/v1", "Thing"), properties)),
        ".helmignore": "# Not for Helm\r\ncrds/kustomization.yaml\r\n",
        "crds/kustomization.yaml": "resources: [a.yaml]",
      });
      code.chart("fields", chart, { values, stage: code.cluster.stages.controllers });
      code.manifest("thing", [thing(spec)]);
    };
    await app.deploy(edit(["a"], { colour: "red" }, { a: 1 }));

    await app.deploy(edit(["a", "b"], undefined, { a: 1, b: 2 }));
    const { text } = await app.failToDeploy(edit(["a", "b"], undefined, { a: 1, bb: 2 }));

    expect((await site().live(configMap("valued"))).data).toEqual({ colour: "grey" });
    expect((await site().live(thing({}))).spec).toEqual({ a: 1, b: 2 });
    expect(text).toContain('unknown field "spec.bb"');
  });

  story("no rejected change prints a secret, plain or encoded", async (app) => {
    const secret = "correct-horse-battery-staple";
    const file = app.project.writeFile("password", secret);
    const edit =
      ({ image = "one", port = "80" as unknown, other = "x" as unknown }) =>
      (code: Code) => {
        const password = code.lib.SecretValue.fromFile(file);
        const env = [
          { name: "PORT", value: port },
          { name: image, value: password },
        ];
        const objects = [
          job("secretive", { image, env: [{ name: "PASSWORD", value: password }] }),
          deploymentWith("default/secretive", { env }),
          object("v1", "Secret", "secretive", { stringData: { [image]: password, other } }),
        ];
        code.manifest("secrets", objects, { wait: false });
      };

    await app.deploy(edit({}));
    await app.deploy(edit({ image: "two" }));
    const badPort = await app.failToDeploy(edit({ image: "three", port: 80 }));
    const badSecret = await app.failToDeploy(edit({ image: "three", other: 1 }));

    for (const form of [secret, btoa(secret).slice(0, 24)]) expect(app.printed.replace(/\s/g, "")).not.toContain(form);
    expect(badPort.text).toMatch(
      /rejects Deployment secretive: cannot unmarshal number into Go struct field \S*env.value/,
    );
    expect(badSecret.text).toContain("with helm_release.secrets_");
  });

  story("a destroy says so when it cannot look into a namespace, as an APIService is down", async (app) => {
    await app.deploy((code) => code.manifest("space", [namespace("unfinished")]));
    const unchanged = await site().watch(namespace("unfinished"));
    // It breaks discovery for the whole cluster.
    await app.last();
    const spec = { group: "down.example.com", version: "v1", groupPriorityMinimum: 1, versionPriority: 1 };
    const down = object("apiregistration.k8s.io/v1", "APIService", "v1.down.example.com", {
      spec: { ...spec, service: { namespace: "default", name: "down" }, insecureSkipTLSVerify: true },
    });
    const { api } = site().kube;
    await site().plant(down);
    const path = await api.pathOf(down);

    const { text } = await app.destroy().finally(() => api.delete(path));

    // It cannot be told what is in it, so it is not left terminating either.
    await unchanged();
    expect(text).toMatch(/Namespace unfinished, because .*down\.example\.com.* kubectl delete namespaces unfinished/);
  });
});

// Last, as these CRDs slow down every later release in the cluster.
test("one deploy is enough for a manifest that lists its own namespace, and for 2 MB of CRDs", async () => {
  const app = await site().app();
  const text = () => randomBytes(30_000).toString("hex") + "A field of a large API. ".repeat(1000);
  const definitions = Array.from({ length: 25 }, (_, at) =>
    withFields(crd("large.example.com/v1", `Kind${at}`), { size: { type: "integer", description: text() } }),
  );
  const small = [namespace("shop"), object("large.example.com/v1", "Kind7", "shop/one", { spec: { size: 1 } })];

  const { output } = await app.deploy((code) =>
    code.manifest("bundle", [...definitions, ...small], { namespace: "shop" }),
  );

  expect(output.length).toBeLessThan(150_000);
  await site().watch(...definitions, ...small);
});
