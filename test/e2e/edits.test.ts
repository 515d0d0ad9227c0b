import { Fn, TerraformLocal } from "cdktf";
import { charts, crd, waitFor } from "../sandbox";
import { useSite, writeChart } from "./edits/site";
import { claim, configMap, deployment, job, KEEP, namespace, object, service, statefulSet } from "./teardown/objects";

const site = useSite();

describe("an object that the code still declares keeps its UID", () => {
  test("when it moves to another manifest, and then becomes what that one says", async () => {
    const app = await site().app();
    const [data, space, definition] = [claim("moved"), namespace("moved"), crd("moved.example.com/v1", "Thing")];
    const thing = (spec) => object("moved.example.com/v1", "Thing", "one", { spec });
    const [stays, foreign] = [configMap("moved-stays"), claim("moved/foreign")];
    await app.deploy((code) => {
      const one = code.manifest("one", [
        stays,
        data,
        space,
        definition,
        thing({ a: 1, b: 1 }),
        configMap("moved", { a: "1", b: "1" }),
      ]);
      code.manifest("two", [configMap("moved-two")]).node.addDependency(one);
    });
    await site().plant(foreign);
    const unchanged = await site().watch(data, space, foreign, definition, thing({}), configMap("moved"), stays);

    await app.deploy((code) => {
      code.manifest("one", [stays]);
      code.manifest("two", [data, space, definition, thing({ a: 2 }), configMap("moved", { a: "2" })]);
    });

    await unchanged();
    expect((await site().live(thing({}))).spec).toEqual({ a: 2 });
    expect((await site().live(configMap("moved"))).data).toEqual({ a: "2" });
    await site().expectGone(configMap("moved-two"));
    expect(await app.project.plan()).toMatchObject({ changes: [], empty: true });
  });

  test("when its manifest is renamed, gets another namespace, or moves to another stage or stack", async () => {
    const app = await site().app();
    const own = [
      namespace("renamed"),
      crd("renamed.example.com/v1", "Thing"),
      service("renamed/web"),
      deployment("renamed/web"),
    ];
    const foreign = [object("renamed.example.com/v1", "Thing", "default/foreign"), configMap("renamed/foreign")];
    await app.deploy((code) => [code.manifest("first", own), code.later]);
    await site().plant(...foreign, namespace("ops"));
    const unchanged = await site().watch(...own, ...foreign);

    await app.deploy((code) => [code.manifest("second", own, { stage: code.cluster.stages.config }), code.later]);
    await unchanged();
    await app.deploy((code) => [code.manifest("second", own, { namespace: "ops" }), code.later]);
    await unchanged();
    await app.deploy((code) => code.manifest("second", own, {}, code.later));
    await unchanged();
    await app.deploy((code) => [code.manifest("third", own), code.later]);
    await unchanged();

    const foreignUnchanged = await site().watch(...foreign);
    const { text } = await app.project.destroy();
    await site().expectGone(service("renamed/web"), deployment("renamed/web"));
    await foreignUnchanged();
    expect(text).toContain("Namespace renamed, because it would take ConfigMap renamed/foreign along");
    expect(text).toContain("because it would take Thing default/foreign along, which the stack did not create");
  });

  test("when its chart is renamed or moves to another stack, which runs no delete hook", async () => {
    const app = await site().app();
    const own = [claim("chart-data"), deployment("default/chart-web", "chart-data")];
    const hook = configMap("chart-was-deleted", {}, { annotations: { "helm.sh/hook": "pre-delete" } });
    const chart = writeChart(app, "db", [...own, hook]);
    await app.deploy((code) => [code.chart("a", chart, { name: "db" }), code.later]);
    const unchanged = await site().watch(...own);

    await app.deploy((code) => [
      code.chart("b", chart, { name: "db" }).resource.moveFromId("helm_release.wrong"),
      code.later,
    ]);
    await unchanged();
    await app.deploy((code) => code.chart("c", chart, { name: "db" }, code.later));
    await unchanged();
    await app.deploy((code) => [code.chart("d", chart, { name: "db" }), code.later]);
    await unchanged();
    expect(await site().revisions("db")).toEqual(["superseded", "superseded", "superseded", "deployed"]);
    await app.deploy((code) => [
      code
        .chart("e", chart)
        .resource.moveFromId(`helm_release.${Object.keys(app.project.stack("app").config.resource.helm_release)[0]}`),
      code.later,
    ]);
    await unchanged();
    await site().expectGone(hook);

    await app.project.destroy();
    await site().expectGone(...own);
    expect(await site().live(hook)).toBeDefined();
  });

  test("when it moves from a manifest into a chart, while what has really left is deleted", async () => {
    const app = await site().app();
    const [moves, leaves] = [service("default/into-chart"), configMap("into-nothing")];
    await app.deploy((code) => code.manifest("by-hand", [moves, leaves]));
    const unchanged = await site().watch(moves);

    await app.deploy((code) => code.chart("into", writeChart(app, "into", [moves]), {}, code.later));

    await unchanged();
    await site().expectGone(leaves);
  });
});

describe("what leaves the code", () => {
  test("is deleted, unless a rule keeps it; then the output gives the command", async () => {
    const app = await site().app();
    const goes = [
      namespace("left-empty"),
      deployment("left-empty/web"),
      crd("left.example.com/v1", "Unused"),
      configMap("left-plain"),
    ];
    const [used, db] = [crd("left.example.com/v1", "Used"), statefulSet("default/left-db", { data: undefined })];
    const stays = [
      claim("left-data"),
      used,
      db,
      configMap("left-marked", {}, KEEP),
      configMap("left-live"),
      configMap("left-helm", {}, { annotations: { "helm.sh/resource-policy": "keep" } }),
    ];
    await app.deploy((code) => code.manifest("all", [...goes, ...stays]));
    const foreign = await site().plant(object("left.example.com/v1", "Used", "default/foreign"));
    const path = "/api/v1/namespaces/default/configmaps";
    await site().kube.api.patch(`${path}/left-live`, { metadata: KEEP });
    const unchanged = await site().watch(...stays, foreign, claim("data-left-db-0"));

    const { text } = await app.deploy(() => {});

    await unchanged();
    await site().expectGone(...goes);
    expect(text).toContain(
      "PersistentVolumeClaim default/left-data, because it may hold data. To delete it: kubectl delete persistentvolumeclaims left-data -n default",
    );
    expect(text).toContain(
      "CustomResourceDefinition useds.left.example.com, because it would take Used default/foreign along",
    );
    expect(text).toContain(
      "StatefulSet default/left-db, because it would take PersistentVolumeClaim default/data-left-db-0 along",
    );
    await app.project.destroy();
    await unchanged();
  });

  test("a claim that a chart drops outlives the destroy, which deletes the declared ones", async () => {
    const app = await site().app();
    const values = (enabled: boolean) => ({ values: { persistence: { enabled }, ingress: { enabled } } });
    const edit = (enabled: boolean) => (code) => [
      code.chart("drops", charts.app, values(enabled)),
      code.chart("holds", charts.app, values(true)),
    ];
    await app.deploy(edit(true));
    const unchanged = await site().watch(claim("drops"));

    await app.write(edit(false));
    const { changes } = await app.project.plan();
    expect(changes.filter(({ address }) => address.startsWith("helm_release"))).toMatchObject([{ action: "update" }]);
    expect((await app.project.deploy()).text).toContain("kubectl delete persistentvolumeclaims drops -n default");
    await site().expectGone(object("networking.k8s.io/v1", "Ingress", "drops"));
    await app.project.destroy();

    await unchanged();
    await site().expectGone(claim("holds"), service("holds"), deployment("default/drops"));
  });

  test("a destroy leaves a chart's CRD that has a foreign object, and a new deploy takes it back", async () => {
    const app = await site().app();
    const [definition, foreign] = [
      crd("charted.example.com/v1", "Thing"),
      object("charted.example.com/v1", "Thing", "default/foreign"),
    ];
    await app.deploy((code) => code.chart("operator", writeChart(app, "operator", [definition])));
    await site().plant(foreign);
    const unchanged = await site().watch(definition, foreign);

    const { text } = await app.project.destroy();

    await unchanged();
    expect(text).toContain("it would take Thing default/foreign along");
    await app.project.deploy();
    await unchanged();
  });

  test("a file behind a token is followed, but refused when it holds no object", async () => {
    const app = await site().app();
    const [one, two] = [configMap("filed-one"), configMap("filed-two")];
    const edit = (text: string) => {
      const path = app.project.writeFile("objects.yaml", text);
      return (code) => code.manifest("filed", undefined, { yaml: Fn.file(path) });
    };
    await app.deploy(edit(`${JSON.stringify(one)}\n---\n${JSON.stringify(two)}`));
    const unchanged = await site().watch(one);
    await app.deploy(edit(JSON.stringify(one)));
    await site().expectGone(two);

    const { exitCode, text } = await app.tryDeploy(edit("# The export failed.\n"));

    await unchanged();
    expect([exitCode, text]).toEqual([1, expect.stringContaining("yaml holds no object")]);
  });
});

test("a renamed chart gets the port that its old objects hold, and a failed install runs no delete hook", async () => {
  const app = await site().app();
  const spec = { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] };
  const hook = configMap("port-hook-ran", {}, { annotations: { "helm.sh/hook": "pre-delete" } });
  const chart = writeChart(app, "port", [
    object("v1", "Service", "{{ .Release.Name }}", { spec }),
    deployment("default/{{ .Release.Name }}"),
    hook,
  ]);
  await app.deploy((code) => code.chart("port-a", chart));
  const release = site().kubelet.hold({ labels: { app: "port-b" } });

  expect((await app.tryDeploy((code) => code.chart("port-b", chart, { timeoutSeconds: 10 }))).text).toContain(
    "deadline",
  );
  release();
  await app.deploy((code) => code.chart("port-b", chart));

  await site().expectGone(service("port-a"), hook);
  expect((await site().live(service("port-b"))).spec.ports[0].nodePort).toBe(30080);
});

test("a destroy leaves a declared claim that another team's pod mounts", async () => {
  const app = await site().app();
  await app.deploy((code) => code.manifest("mounted", [claim("mounted")]));
  await site().plant(deployment("default/mounter", "mounted"));
  await waitFor("its pod", () => site().kubelet.hasReadyPod({ labels: { app: "mounter" } }));
  const unchanged = await site().watch(claim("mounted"));

  const { text } = await app.project.destroy();

  await unchanged();
  expect(text).toContain("default/mounted, because it is used by Deployment default/mounter");
});

test("a change that comes only from a local goes through the gate too", async () => {
  const app = await site().app();
  const [db, data] = [statefulSet("default/late-db", { data: undefined }), claim("late-data")];
  const chart = writeChart(app, "late", [
    `{{ if .Values.on }}\n${JSON.stringify(db)}\n---\n${JSON.stringify(data)}\n{{ end }}`,
    configMap("late"),
  ]);
  const edit = (on: boolean) => (code) =>
    code.chart("late", chart, { values: { on: new TerraformLocal(code.stack, "on", on).asBoolean } });
  await app.deploy(edit(true));
  const unchanged = await site().watch(db, data, claim("data-late-db-0"));

  const { text } = await app.deploy(edit(false));
  expect(await app.project.plan()).toMatchObject({ changes: [], empty: true });
  await app.project.destroy();

  await unchanged();
  expect(text).toContain("StatefulSet default/late-db, because it would take");
});

describe("ownership", () => {
  test("another app's release is not taken, even after its upgrade has failed", async () => {
    const [first, second] = [await site().app(), await site().app()];
    const chart = (props) => (code) => code.chart("shared", charts.app, props);
    const values = { persistence: { enabled: true } };
    await first.deploy(chart({ values }));
    const failing = { values: { ...values, nodeSelector: { no: "where" } }, atomic: false, timeoutSeconds: 2 };
    expect((await first.tryDeploy(chart(failing))).exitCode).toBe(1);
    const unchanged = await site().watch(claim("shared"), deployment("default/shared"));

    const { exitCode, text } = await second.tryDeploy(chart({ values, wait: false }));
    await second.project.destroy();

    await unchanged();
    expect([exitCode, text]).toEqual([1, expect.stringContaining('belongs to the stack "app" of another app')]);
  });

  test("an object that exists is taken only with adopt, and then outlives the stack", async () => {
    const app = await site().app();
    const [theirs, ours] = [configMap("adopted", { a: "1" }), configMap("not-adopted")];
    await site().plant(theirs);
    const unchanged = await site().watch(theirs);
    const edit = (adopt: boolean) => (code) =>
      code.manifest("quota", [configMap("adopted", { a: "2" }), ours], { adopt });

    expect((await app.tryDeploy(edit(false))).text).toContain(
      "ConfigMap default/adopted exists, and this app did not create it",
    );
    await app.deploy(edit(true));
    expect((await site().live(theirs)).data).toEqual({ a: "2" });
    await app.deploy((code) => code.manifest("renamed", [configMap("adopted", { a: "2" }), ours]));
    const { text } = await app.project.destroy();

    await unchanged();
    await site().expectGone(ours);
    expect(text).toContain("ConfigMap default/adopted, because it was adopted");
  });

  test("a release that was installed by hand is adopted whole, and stays installed", async () => {
    const app = await site().app();
    await app.project.run("helm", [
      "install",
      "by-hand",
      charts.app,
      "--kubeconfig",
      site().kubeconfig,
      "--server-side=false",
      "--set=ingress.enabled=true",
    ]);
    const unchanged = await site().watch(service("by-hand"), object("networking.k8s.io/v1", "Ingress", "by-hand"));
    const edit = (adopt: boolean) => (code) => code.chart("by-hand", charts.app, { adopt, values: { replicas: 2 } });

    expect((await app.tryDeploy(edit(false))).text).toContain(
      "The release default/by-hand exists, and this app did not create it",
    );
    await app.deploy(edit(true));
    await app.project.destroy();

    await unchanged();
    expect((await site().live(deployment("default/by-hand"))).spec.replicas).toBe(2);
    expect(await site().revisions("by-hand")).toEqual(["superseded", "deployed"]);
  });
});

test("no rejected change prints a secret, plain or encoded", async () => {
  const app = await site().app();
  const secret = "correct-horse-battery-staple";
  const file = app.project.writeFile("password", secret);
  const objects = (code, { image = "one", port = "80" as unknown, other = "x" as unknown }) => {
    const password = code.lib.SecretValue.fromFile(file);
    const env = [{ name: "PASSWORD", value: password }];
    const web = deployment("default/secretive");
    web.spec.template.spec.containers[0] = {
      ...web.spec.template.spec.containers[0],
      env: [
        { name: "PORT", value: port },
        { name: image, value: password },
      ],
    };
    return [
      job("secretive", { image, env }),
      web,
      object("v1", "Secret", "secretive", { stringData: { [image]: password, other } }),
    ];
  };
  const deploy = (change) => app.tryDeploy((code) => code.manifest("secrets", objects(code, change), { wait: false }));

  const results = [
    await deploy({}),
    await deploy({ image: "two" }),
    await deploy({ image: "three", port: 80 }),
    await deploy({ image: "three", other: 1 }),
  ];

  const printed = results.map(({ output }) => output.replace(/\s/g, "")).join();
  for (const form of [secret, btoa(secret).slice(0, 24)]) expect(printed).not.toContain(form);
  expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 0, 1, 1]);
  expect(results[2].text).toMatch(
    /rejects Deployment secretive: cannot unmarshal number into Go struct field \S*env.value/,
  );
});
