import { type App, TerraformStack } from "cdktf";
import {
  charts,
  CloudController,
  FinalizerController,
  released,
  KubeCluster,
  Kubelet,
  type Library,
  Project,
  Timeline,
  today,
  waitFor,
} from "../sandbox";
import { claim, namespace, object, service } from "./teardown/objects";
import { expectUpgrade, resourcesInState, uidsIn } from "./upgrade/checks";

const GROUP = "sandbox.example.com";
const widget = (id: string) => object(`${GROUP}/v1`, "Widget", id);
const gadgets = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "gadgets.example.com", {
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Gadget", plural: "gadgets" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
});

const build =
  (library: Library, kubeconfig: string, chartId = "web") =>
  (app: App) => {
    const { ClusterConnection, DrainStep, ExistingCluster, HelmChart, Manifest } = library.root;
    const stack = new TerraformStack(app, "app");
    const cluster = new ExistingCluster(stack, "cluster", {
      connection: ClusterConnection.fromKubeconfig({ paths: [kubeconfig] }),
      drain: { namespaces: ["shop"] },
      // A guard that is stuck says why before the test times out.
      timeouts: { teardownSeconds: 180 },
    });
    const widgets = { apiGroup: GROUP, kind: "Widget" };
    new HelmChart(stack, "operator", {
      cluster,
      chart: charts.controller,
      namespace: "kube-system",
      controller: {
        crds: [`widgets.${GROUP}`],
        finalizes: [{ ...widgets, finalizers: [`${GROUP}/`] }],
        drains: [{ ...widgets, step: DrainStep.VOLUMES }],
      },
    });
    new Manifest(stack, "base", {
      cluster,
      stage: cluster.stages.config,
      objects: [namespace("data"), gadgets, object("example.com/v1", "Gadget", "data/one")],
    });
    new Manifest(stack, "data", {
      cluster,
      objects: [
        widget("data/one"),
        claim("data/files"),
        object("v1", "Secret", "data/login", { stringData: { password: "sandbox" } }),
      ],
    });
    new HelmChart(stack, chartId, {
      cluster,
      name: "web",
      chart: charts.app,
      namespace: "shop",
      values: { persistence: { enabled: true } },
    });
  };

// Kubernetes puts these into each namespace, some time after it starts.
const BUILT_IN = /^(ServiceAccount .*\/default|ConfigMap .*\/kube-root-ca\.crt)$/;

let kube: KubeCluster;
let project: Project;
let kubeconfig: string;
let orphans: () => string[];
let given: Record<string, string>;

beforeEach(async () => {
  const release = await released("eaca420");
  const timeline = new Timeline();
  kube = await KubeCluster.start({ timeline });
  await (await Kubelet.start(kube)).addNode("one");
  const cloud = await CloudController.start(kube);
  const operator = await FinalizerController.start(kube, {
    path: `/apis/${GROUP}/v1/widgets`,
    finalizer: `${GROUP}/cleanup`,
    runsIn: { namespace: "kube-system", labels: { app: "operator" } },
  });
  orphans = () => [...cloud.orphans(), ...operator.orphans()];
  await kube.api.create(namespace("shop"));
  given = await uidsIn(kube);

  kubeconfig = kube.writeKubeconfig();
  project = await Project.create({ timeline, build: build(release, kubeconfig) });
  await project.deploy();
  // Only the drain deletes these, and an upgrade must not start the drain.
  await kube.api.create(service("shop/stray"));
  await kube.api.create(widget("shop/stray"));
  for (const name of ["Service shop/stray", "Widget shop/stray", "Widget data/one"]) {
    await timeline.waitFor(`provisioned ${name}`);
  }
});
afterEach(() => Promise.all([project?.stop(), kube?.stop()]));

async function expectCleanDestroy() {
  await project.destroy();

  expect(orphans()).toEqual([]);
  expect(resourcesInState(project)).toEqual([]);
  const leftovers = async () =>
    Object.keys(await uidsIn(kube)).filter((name) => !(name in given) && !BUILT_IN.test(name));
  // The garbage collector may still be at work. After a timeout, the assertion names what is left.
  await waitFor("the last objects to go", async () => (await leftovers()).length === 0, 60_000).catch(() => {});
  expect(await leftovers()).toEqual([]);
  expect(await uidsIn(kube)).toMatchObject(given);
}

test("a deploy over the first release replaces nothing, and the destroy is clean", async () => {
  await expectUpgrade(project, kube, build(today(), kubeconfig), [
    "Deployment kube-system/operator",
    `CustomResourceDefinition widgets.${GROUP}`,
    "CustomResourceDefinition gadgets.example.com",
    "Namespace data",
    "Gadget data/one",
    "Widget data/one",
    "PersistentVolumeClaim data/files",
    "Secret data/login",
    "PersistentVolumeClaim shop/web",
    "Service shop/web",
    "Service shop/stray",
    "Widget shop/stray",
  ]);

  await expectCleanDestroy();
});

test("a destroy of the first release's state, with no deploy first, is clean", async () => {
  await project.synth(build(today(), kubeconfig));

  await expectCleanDestroy();
});

test("a chart is not renamed in the deploy that upgrades, as it is not protected yet, but in the next", async () => {
  const claimUid = async () => (await uidsIn(kube))["PersistentVolumeClaim shop/web"];
  const before = await claimUid();
  await project.synth(build(today(), kubeconfig, "renamed"));
  expect((await project.tryDeploy()).text).toContain("which would uninstall it");

  await project.synth(build(today(), kubeconfig));
  await project.deploy();
  await project.synth(build(today(), kubeconfig, "renamed"));
  await project.deploy();

  expect(await claimUid()).toBe(before);
  expect(await project.plan()).toMatchObject({ changes: [], empty: true });
});
