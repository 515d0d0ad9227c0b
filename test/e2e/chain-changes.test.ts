import { ConfigMap } from "@cdktf/provider-kubernetes/lib/config-map";
import { Op, TerraformResource, TerraformStack, TerraformVariable } from "cdktf";
import { ClusterConnection, ExistingCluster } from "cdktf-kube-lifecycle";
import { KubeCluster, Kubelet, Project, Timeline } from "../sandbox";

const timeline = new Timeline();
let kube, project, kubeconfig;

const app =
  (members: Record<string, { stage: string; cbd?: boolean; after?: string }>, { replicas = 2 } = {}) =>
  (scope) => {
    const stack = new TerraformStack(scope, "main");
    const connection = ClusterConnection.fromKubeconfig({ paths: [kubeconfig] });
    const cluster = new ExistingCluster(stack, "cluster", { connection });
    const count = new TerraformVariable(stack, "replicas", { default: replicas }).numberValue;
    cluster.checkpoints.ready.addPrecondition(Op.gte(count, 2), "Production needs two replicas.");
    for (const [name, { stage, cbd, after }] of Object.entries(members)) {
      const member = new ConfigMap(stack, name, { metadata: { name }, lifecycle: { createBeforeDestroy: cbd } });
      cluster.stages[stage].add(member);
      if (after) member.node.addDependency(stack.node.findChild(after));
    }
  };

beforeAll(async () => {
  kube = await KubeCluster.start({ timeline });
  await (await Kubelet.start(kube)).addNode("node", { ready: true });
  kubeconfig = kube.writeKubeconfig({});
  project = await Project.create({ timeline, build: app({}) });
  kube.onStop(() => project.stop());
});
afterAll(() => kube?.stop());

const SIBLINGS = { first: { stage: "workloads" }, second: { stage: "workloads", after: "first" } };

test("a failed precondition stops the plan with the user's words", async () => {
  await project.synth(app({}, { replicas: 1 }));
  const result = await project.tryPlan();
  expect(result.exitCode).toBe(1);
  expect(result.text).toContain("Production needs two replicas.");
});

test("node.addDependency orders members of one stage", async () => {
  await project.synth(app({ ...SIBLINGS, lasting: { stage: "workloads", cbd: true } }));
  await project.deploy();
  timeline.assertBefore("created null_resource.cluster_kubernetes_ready*", "creating kubernetes_config_map.first");
  timeline.assertBefore("created kubernetes_config_map.first", "creating kubernetes_config_map.second");
});

test("a stage gains a member as the last create_before_destroy resource leaves: no cycle, and no checkpoint is replaced", async () => {
  timeline.clear();
  await project.synth(app({ ...SIBLINGS, added: { stage: "controllers" } }));
  await project.deploy();
  timeline.assertBefore("created kubernetes_config_map.added", "creating *_controllers_teardown_*");
  expect(timeline.has("destroyed kubernetes_config_map.lasting")).toBe(true);
  expect(timeline.all(/null_resource|destroy.*teardown|(?<!controllers)_probe_/)).toEqual([]);
});

test("a member changes stage without being touched", async () => {
  await project.synth(app({ ...SIBLINGS, added: { stage: "config" } }));
  timeline.clear();
  await project.deploy();
  expect(timeline.all(/kubernetes_config_map\.|null_resource|provision.*teardown/)).toEqual([]);
});

test("the last users of the providers can be removed, in reverse order", async () => {
  timeline.clear();
  await project.synth(app({}));
  await project.deploy();
  timeline.assertBefore("destroyed kubernetes_config_map.second", "destroying kubernetes_config_map.first");
  timeline.assertBefore("destroyed kubernetes_config_map.first", "destroying kubernetes_config_map.added");
  expect((await project.plan()).empty).toBe(true);
});

test("a member before the providers can be added while one after them is removed", async () => {
  await project.synth(app({ leaving: { stage: "workloads" } }));
  await project.deploy();
  await project.synth((scope) => {
    app({ added: { stage: "controllers" } })(scope);
    const stack = scope.node.findChild("main");
    const role = new TerraformResource(stack, "role", { terraformResourceType: "terraform_data" });
    stack.node.findChild("cluster").stages.cluster.add(role);
  });
  // Whether Terraform finds a cycle here depends on the order in which it walks a map.
  for (let i = 0; i < 3; i++) await project.plan();
  timeline.clear();
  await project.deploy();
  timeline.assertBefore("created terraform_data.role", "creating terraform_data.cluster_cluster_probe*");
});

test("a destroy that was cut short after the marker went needs no API to finish", async () => {
  const stack = project.stack();
  const anchor = (await stack.stateList()).find((address) => address.includes("marker_anchor"));
  await stack.destroy({ args: [`-target=${anchor}`] });
  expect(await stack.stateList()).toContainEqual(expect.stringContaining("cluster_ready"));
  await kube.door.close();
  await project.destroy();
  expect(await stack.stateList()).toEqual([]);
});
