import { build } from "../../examples/eks-cilium";
import { ControllersOnEks } from "../sandbox/ready-made";

const CILIUM = "helm_release.cilium_chart_release_*";
let scenario: ControllersOnEks;
afterAll(() => scenario?.stop());

// In the stand-in, no node turns Ready without an agent, and no agent without an operator that has its role.
test("on EKS, Cilium and its role come before the first node, and go after the last", async () => {
  scenario = await ControllersOnEks.start(build);
  const { aws, project, timeline } = scenario;

  await project.deploy();
  timeline.assertBefore("created aws_iam_role_policy.cilium_*", `creating ${CILIUM}`);
  timeline.assertBefore(`created ${CILIUM}`, "node added *");
  timeline.assertBefore("cilium operator started", "node ready *", "eks addon creating coredns");
  expect(await aws.cluster().kube.api.get("/apis/apps/v1/namespaces/kube-system/daemonsets/aws-node")).toBeUndefined();

  timeline.clear();
  await project.destroy();
  timeline.assertBefore("eks nodegroup deleted *", `destroying ${CILIUM}`, "destroying aws_iam_role_policy.cilium_*");
  expect(timeline.has("node broken *")).toBe(false);
  expect(aws.leftovers()).toEqual([]);
});
