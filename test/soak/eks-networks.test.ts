import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformStack } from "cdktf";
import { EksCluster } from "../../lib/eks";
import { type Edits, example, faultsIn, type Scenario, startScenario } from "../eks/scenario";

// test/e2e/aws-stand-in-modes.test.ts has the controls.

/** The tests mostly wait for the provider, so they run at once, each in an account of its own. */
function scenario(name: string, options: Parameters<typeof startScenario>[0], body: (s: Scenario) => Promise<void>) {
  test.concurrent(name, async () => {
    const s = await startScenario({ region: "eu-west-1", ...options });
    await body(s).finally(s.stop);
  });
}

async function deploy(s: Scenario, name: string) {
  await s.project.synth(example(name));
  await s.project.deploy();
  expect(await s.project.plan()).toMatchObject({ changes: [], empty: true });
  return s.aws.cluster();
}

async function refusalOf(s: Scenario, name: string, cluster: Edits["cluster"]): Promise<string> {
  await s.project.synth(example(name, { cluster }));
  const { exitCode, text } = await s.project.tryPlan();
  await s.project.synth(example(name));
  expect(exitCode).toBe(1);
  return text;
}

async function destroy(s: Scenario) {
  await s.project.destroy();
  expect(s.aws.leftovers()).toEqual([]);
  expect(faultsIn(s.timeline)).toEqual([]);
}

scenario("IPv6: the routes come before the nodes, and the family cannot be dropped", {}, async (s) => {
  const eks = await deploy(s, "eks-ipv6");

  expect(eks.description.kubernetesNetworkConfig.ipFamily).toBe("ipv6");
  s.timeline.assertBefore("created aws_route.*ipv6*", "eks nodegroup creating *");
  expect(await refusalOf(s, "eks-ipv6", { ipFamily: undefined })).toContain(
    "ipFamily differs from what the cluster has",
  );
  await destroy(s);
});

scenario(
  "no NAT: the endpoints are there for as long as the nodes, and a pod gets its role through them",
  { associationDelayMs: 5000 },
  async (s) => {
    const eks = await deploy(s, "eks-no-nat");

    expect(s.aws.state.natGateways).toEqual([]);
    const services = s.aws.state.endpoints.map(({ service }) => service);
    expect(services.sort()).toEqual(["ec2", "ecr.api", "ecr.dkr", "eks-auth", "s3", "sqs", "sts"]);
    const metadata = { name: "worker", namespace: "default", labels: { app: "worker" } };
    const spec = { serviceAccountName: "worker", containers: [{ name: "main", image: "worker" }] };
    await eks.kube.api.create({ apiVersion: "v1", kind: "Pod", metadata, spec });
    await s.timeline.waitFor("pod ready default/worker");
    expect(eks.podHasPermissions({ labels: metadata.labels }, "sqs:ListQueues")).toBe(true);

    await destroy(s);
    s.timeline.assertBefore(
      "aws ec2:CreateVpcEndpoint",
      "node added *",
      "node removed *",
      "aws ec2:DeleteVpcEndpoints",
    );
  },
);

scenario(
  "custom networking: the first node's pods are in the pod subnets, whose range cannot be dropped",
  {},
  async (s) => {
    await deploy(s, "eks-custom-networking");

    const { interfaces, subnets } = s.aws.state;
    const ofPods = interfaces.filter(({ tags }) => tags["eks:eni:owner"]);
    const names = ofPods.map(({ subnetId }) => subnets.find(({ id }) => id === subnetId)!.tags.Name);
    expect(names.sort()).toEqual(["pods-pod-0", "pods-pod-1"]);
    const network = { zoneCount: 2, natGateways: 1 };
    expect(await refusalOf(s, "eks-custom-networking", { network })).toMatch(/Instance cannot be destroyed.*pod-range/);
    await destroy(s);
  },
);

scenario("no NAT and no node: a Fargate profile for an application is all that it takes", {}, async (s) => {
  await s.project.synth((app) => {
    const stack = new TerraformStack(app, "private");
    new AwsProvider(stack, "aws", { region: "eu-west-1" });
    const cluster = new EksCluster(stack, "c", { name: "demo", version: "1.35", network: { natGateways: 0 } });
    cluster.addFargateProfile("apps", { selectors: [{ namespace: "shop" }] });
  });

  await s.project.deploy();

  expect(s.aws.cluster().kubelet.hasReadyPod({ labels: { app: "coredns" } })).toBe(true);
  await destroy(s);
});
