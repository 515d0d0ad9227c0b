import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { Release } from "@cdktf/provider-helm/lib/release";
import { type App, TerraformStack } from "cdktf";
import { KubeCluster, Kubelet, Project, Timeline, waitFor } from "../sandbox";
import { argoApplication, type Site, StandInCharts, startControllers } from "../sandbox/ready-made";

// The same stand-ins as in controllers-eks-full.test.ts, installed without the library. Each test builds on the last.
const BALANCER = "aws-load-balancer-controller";
const NAMESPACES = { "argo-cd": "argocd", karpenter: "kube-system", traefik: "traefik", [BALANCER]: "kube-system" };
const timeline = new Timeline();
const knobs = { webhookDelayMs: Infinity, finalizeMs: 500 };
let kube: KubeCluster;
let site: Site;
let charts: StandInCharts;
let project: Project;

/** Each release even waits for the pods of the one before it. */
const releases =
  (...names: (keyof typeof NAMESPACES)[]) =>
  (app: App) => {
    const stack = new TerraformStack(app, "bare");
    new HelmProvider(stack, "helm", { kubernetes: { configPath: kube.writeKubeconfig() } });
    let dependsOn: Release[] = [];
    for (const name of names) {
      const options = { name, namespace: NAMESPACES[name], createNamespace: true, replace: true, dependsOn };
      dependsOn = [new Release(stack, name, { ...options, chart: charts.path(name) })];
    }
  };

beforeAll(async () => {
  charts = new StandInCharts();
  kube = await KubeCluster.start({ timeline });
  const kubelet = await Kubelet.start(kube);
  await kubelet.addNode("one");
  site = await startControllers({ kube, kubelet }, knobs, [BALANCER, "argo-cd", "karpenter"]);
  project = await Project.create({ timeline, build: releases(BALANCER, "traefik") });
});
afterAll(async () => {
  await project?.stop();
  await Promise.all([kube?.stop(), charts?.remove()]);
});

test("a chart with a Service fails while the load balancer controller's pod is ready and its webhook is not", async () => {
  const { exitCode, text } = await project.tryDeploy();
  expect(exitCode).not.toBe(0);
  expect(text).toContain(`failed calling webhook "mutating.${BALANCER}`);
  expect(timeline.has(`created helm_release.${BALANCER}`)).toBe(true);
});

test("a load balancer that is deleted before its Argo CD application comes back", async () => {
  knobs.webhookDelayMs = 0;
  await timeline.waitFor(`webhook up ${BALANCER}`);
  await project.synth(releases(BALANCER, "traefik", "argo-cd", "karpenter"));
  await project.deploy();
  await kube.api.create(argoApplication("shop"));
  await timeline.waitFor("provisioned Service default/shop");

  timeline.clear();
  await kube.api.delete("/api/v1/namespaces/default/services/shop");
  await timeline.waitFor("provisioned Service default/shop");
  timeline.assertBefore("finalized Service default/shop", "argo synced shop");
});

test("nodes and load balancers that outlast their controllers are orphaned", async () => {
  const nodeClassRef = { name: "apps" };
  const pod = { nodeSelector: { "karpenter.sh/nodepool": "apps" }, containers: [{ name: "main", image: "app" }] };
  for (const object of [
    { apiVersion: "karpenter.k8s.aws/v1", kind: "EC2NodeClass", metadata: nodeClassRef, spec: {} },
    {
      apiVersion: "karpenter.sh/v1",
      kind: "NodePool",
      metadata: nodeClassRef,
      spec: { template: { spec: { nodeClassRef } } },
    },
    { apiVersion: "v1", kind: "Pod", metadata: { name: "app", namespace: "default" }, spec: pod },
  ]) {
    await kube.api.create(object);
  }
  await timeline.waitFor("node ready karpenter-apps");

  await project.synth(releases("traefik", "argo-cd"));
  await project.deploy();
  await waitFor("the controllers to stop", () => !site.works("karpenter") && !site.works(BALANCER));
  await kube.api.delete("/apis/karpenter.sh/v1/nodepools/apps");
  const uninstall = ["uninstall", "traefik", "-n", "traefik", "--kubeconfig", kube.writeKubeconfig()];
  await project.run("helm", uninstall);

  for (const path of [
    "/apis/karpenter.sh/v1/nodeclaims/karpenter-apps",
    "/api/v1/namespaces/traefik/services/traefik",
  ]) {
    await kube.api.waitFor(path, (object) => object?.metadata.deletionTimestamp);
  }
  expect(site.orphans()).toEqual(expect.arrayContaining(["NodeClaim karpenter-apps", "Service traefik/traefik"]));
});
