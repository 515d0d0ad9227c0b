import { type App, TerraformStack } from "cdktf";
import {
  charts,
  CloudController,
  FinalizerController,
  KubeCluster,
  Kubelet,
  type KubeObject,
  type Library,
  Project,
  released,
  type ReleaseName,
  Timeline,
  today,
  waitFor,
} from "../sandbox";
import { claim, deployment, namespace, object, service } from "./teardown/objects";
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
  (library: Library, kubeconfig: string, more: KubeObject[] = []) =>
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
        ...more,
      ],
    });
    new HelmChart(stack, "web", {
      cluster,
      name: "web",
      chart: charts.app,
      namespace: "shop",
      values: { persistence: { enabled: true } },
    });
  };

const STANDING = [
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
];

// Kubernetes puts these into each namespace, some time after it starts.
const BUILT_IN = /^(ServiceAccount .*\/default|ConfigMap .*\/kube-root-ca\.crt)$/;

const timeline = new Timeline();
let kube: KubeCluster;
let kubelet: Kubelet;
let project: Project;
let kubeconfig: string;
let orphans: () => string[];
let given: Record<string, string>;

// Each test ends by showing that the cluster is as it was, so they share one.
beforeAll(async () => {
  kube = await KubeCluster.start({ timeline });
  kubelet = await Kubelet.start(kube);
  await kubelet.addNode("one");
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
});
afterEach(() => project?.stop());
afterAll(() => kube?.stop());

async function deployWith(name: ReleaseName) {
  timeline.clear();
  project = await Project.create({ timeline, build: build(await released(name), kubeconfig) });
  await project.deploy();
  // Only the drain deletes these, and an upgrade must not start the drain.
  await kube.api.create(service("shop/stray"));
  await kube.api.create(widget("shop/stray"));
  for (const id of ["Service shop/stray", "Widget shop/stray", "Widget data/one"]) {
    await timeline.waitFor(`provisioned ${id}`);
  }
}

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

describe("the state of eaca420", () => {
  beforeEach(() => deployWith("eaca420"));

  test("upgrades with nothing replaced, and the destroy is clean", async () => {
    await expectUpgrade(project, kube, build(today(), kubeconfig), STANDING);

    await expectCleanDestroy();
  });

  test("is destroyed cleanly with no deploy first", async () => {
    await project.synth(build(today(), kubeconfig));

    await expectCleanDestroy();
  });
});

// The kill meets one release. The others are as after any deploy.
describe("the state that 99acdea left in the middle of a killed deploy", () => {
  const more = [deployment("data/worker")];
  const pending = () => kube.api.list("/api/v1/secrets?labelSelector=owner%3Dhelm,status%3Dpending-upgrade");

  beforeEach(async () => {
    await deployWith("99acdea");
    await project.synth(build(await released("99acdea"), kubeconfig, more));
    // Helm waits for this pod, so the kill finds the release pending and the steps half done.
    const letGo = kubelet.hold({ labels: { app: "worker" } });
    const kill = new AbortController();
    const strike = async () => {
      await kube.api.waitFor("/apis/apps/v1/namespaces/data/deployments/worker");
      kill.abort();
    };
    await project.tryDeploy({ kill: kill.signal, on: [[/^helm_release\.data.*: Modifying/, strike]] });
    letGo();
    expect(await pending()).toHaveLength(1);
  });

  test("upgrades with nothing replaced, and the destroy is clean", async () => {
    await expectUpgrade(project, kube, build(today(), kubeconfig, more), [...STANDING, "Deployment data/worker"]);
    expect(await pending()).toEqual([]);

    await expectCleanDestroy();
  });

  test("is destroyed cleanly with no deploy first", async () => {
    await project.synth(build(today(), kubeconfig, more));

    await expectCleanDestroy();
  });
});
