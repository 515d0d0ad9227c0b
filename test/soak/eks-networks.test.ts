import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformStack } from "cdktf";
import { EksCluster } from "../../lib/eks";
import { type Edits, example, faultsIn, type Scenario, startScenario } from "../eks/scenario";

// test/e2e/aws-stand-in-modes.test.ts has the controls.

let s: Scenario;

async function deploy(name: string, options: Parameters<typeof startScenario>[0] = {}) {
  s = await startScenario({ region: "eu-west-1", ...options });
  await s.project.synth(example(name));
  await s.project.deploy();
  expect(await s.project.plan()).toMatchObject({ changes: [], empty: true });
  return s.aws.cluster();
}

async function refusalOf(name: string, cluster: Edits["cluster"]): Promise<string> {
  await s.project.synth(example(name, { cluster }));
  const { exitCode, text } = await s.project.tryPlan();
  await s.project.synth(example(name));
  expect(exitCode).toBe(1);
  return text;
}

async function destroy() {
  await s.project.destroy();
  expect(s.aws.leftovers()).toEqual([]);
  expect(faultsIn(s.timeline)).toEqual([]);
}

afterEach(() => s?.stop());

test("IPv6: the routes come before the nodes, and the family cannot be dropped", async () => {
  const eks = await deploy("eks-ipv6");

  expect(eks.description.kubernetesNetworkConfig.ipFamily).toBe("ipv6");
  s.timeline.assertBefore("created aws_route.*ipv6*", "eks nodegroup creating *");
  expect(await refusalOf("eks-ipv6", { ipFamily: undefined })).toContain("ipFamily differs from what the cluster has");
  await destroy();
});

test("no NAT: the endpoints are there for as long as the nodes, and a pod gets its role through them", async () => {
  const eks = await deploy("eks-no-nat", { associationDelayMs: 5000 });

  expect(s.aws.state.natGateways).toEqual([]);
  const services = s.aws.state.endpoints.map(({ service }) => service);
  expect(services.sort()).toEqual(["ec2", "ecr.api", "ecr.dkr", "eks-auth", "s3", "sqs", "sts"]);
  const metadata = { name: "worker", namespace: "default", labels: { app: "worker" } };
  const spec = { serviceAccountName: "worker", containers: [{ name: "main", image: "worker" }] };
  await eks.kube.api.create({ apiVersion: "v1", kind: "Pod", metadata, spec });
  await s.timeline.waitFor("pod ready default/worker");
  expect(eks.podHasRights({ labels: metadata.labels }, "sqs:ListQueues")).toBe(true);

  await destroy();
  s.timeline.assertBefore("aws ec2:CreateVpcEndpoint", "node added *", "node removed *", "aws ec2:DeleteVpcEndpoints");
});

test("custom networking: the first node's pods are in the pod subnets, whose range cannot be dropped", async () => {
  await deploy("eks-custom-networking");

  const { interfaces, subnets } = s.aws.state;
  const ofPods = interfaces.filter(({ tags }) => tags["eks:eni:owner"]);
  const names = ofPods.map(({ subnetId }) => subnets.find(({ id }) => id === subnetId)!.tags.Name);
  expect(names.sort()).toEqual(["pods-pod-0", "pods-pod-1"]);
  const network = { zoneCount: 2, natGateways: 1 };
  expect(await refusalOf("eks-custom-networking", { network })).toMatch(/Instance cannot be destroyed.*pod-range/);
  await destroy();
});

test("no NAT and no node: a Fargate profile for an application is all that it takes", async () => {
  s = await startScenario();
  await s.project.synth((app) => {
    const stack = new TerraformStack(app, "private");
    new AwsProvider(stack, "aws", { region: "us-east-1" });
    const cluster = new EksCluster(stack, "c", { name: "demo", version: "1.35", network: { natGateways: 0 } });
    cluster.addFargateProfile("apps", { selectors: [{ namespace: "shop" }] });
  });

  await s.project.deploy();

  expect(s.aws.cluster().kubelet.hasReadyPod({ labels: { app: "coredns" } })).toBe(true);
  await destroy();
});
