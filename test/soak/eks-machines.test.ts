import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { type App, TerraformStack } from "cdktf";
import { TaintEffect } from "../../lib";
import { EksCluster } from "../../lib/eks";
import { changesOf, type Scenario, startScenario } from "../eks/scenario";

// What Terraform makes of the expressions in launch templates, which only an apply shows. Nothing boots from them.

let s: Scenario;

function build(app: App, selfManaged = false) {
  const stack = new TerraformStack(app, "machines");
  new AwsProvider(stack, "aws", { region: "us-east-1" });
  const cluster = new EksCluster(stack, "cluster", {
    name: "demo",
    version: "1.35",
    network: { zoneCount: 2, natGateways: 1 },
  });
  const custom = {
    minSize: 1,
    imageId: "ami-1",
    taints: [{ key: "own", value: "yes", effect: TaintEffect.NO_SCHEDULE }],
  };
  const nodeConfig = { kubelet: { config: { maxPods: 58 } } };
  cluster.addNodeGroup("linux", { ...custom, nodeConfig, userData: "#!/bin/sh\necho ${HOME}" });
  cluster.addNodeGroup("bottle", { ...custom, amiType: "BOTTLEROCKET_x86_64", userData: "max-pods = 58" });
  cluster.addNodeGroup("efa", {
    minSize: 1,
    efa: true,
    // With none, the group would get a placement group, which moto lacks.
    capacityReservation: { id: "cr-1" },
    instanceTypes: ["p4d.24xlarge"],
    subnetIds: [cluster.nodeSubnetIds[0]],
  });
  if (selfManaged) cluster.addSelfManagedNodeGroup("own", { imageId: "ami-1" });
}

async function templateOf(group: string) {
  const LaunchTemplateId = s.aws.state.launchTemplates.find(({ name }) => name.startsWith(`eks-${group}-`))!.id;
  const { LaunchTemplateVersions } = await s.aws.call("ec2", "DescribeLaunchTemplateVersions", { LaunchTemplateId });
  const data = LaunchTemplateVersions[0].LaunchTemplateData;
  return { ...data, text: Buffer.from(data.UserData ?? "", "base64").toString() };
}

beforeAll(async () => {
  s = await startScenario({}, { build });
  await s.project.deploy();
});
afterAll(() => s?.stop());

test("AL2023 gets the cluster's details, then the user's NodeConfig, then the script", async () => {
  const { text } = await templateOf("linux");
  const [joining, own] = text.match(/^\{.*\}$/gm).map((line: string) => JSON.parse(line).spec);
  const { endpoint, certificateAuthority } = s.aws.cluster().description;

  expect(joining.cluster).toEqual({
    name: "demo",
    apiServerEndpoint: endpoint,
    certificateAuthority: certificateAuthority.data,
    cidr: "172.20.0.0/16",
  });
  expect(joining.kubelet.flags).toEqual([
    expect.stringContaining("kube-lifecycle/node-group=linux"),
    "--register-with-taints=own=yes:NoSchedule",
  ]);
  expect(own).toEqual({ kubelet: { config: { maxPods: 58 } } });
  expect(text).toContain("text/x-shellscript\n\n#!/bin/sh\necho ${HOME}\n--kube-lifecycle-part--");
});

test("Bottlerocket gets them as TOML, which the user's goes on from", async () => {
  expect((await templateOf("bottle")).text.split("\n").slice(4)).toEqual([
    'cluster-dns-ip = "172.20.0.10"',
    expect.stringMatching(
      /^node-labels = \{"eks.amazonaws.com\/nodegroup" = "bottle-\w+", "kube-lifecycle\/node-group" = "bottle"\}$/,
    ),
    'node-taints = {"own" = ["yes:NoSchedule"]}',
    "max-pods = 58",
  ]);
});

test("EFA gets an interface on each network card", async () => {
  const { NetworkInterfaces } = await templateOf("efa");
  const places = NetworkInterfaces.map((one: any) => `${one.InterfaceType} ${one.NetworkCardIndex}/${one.DeviceIndex}`);
  expect(places).toEqual(["efa 0/0", "efa 1/1", "efa 2/1", "efa 3/1"]);
});

test("a self-managed group plans beside them, and changes nothing else", async () => {
  await s.project.synth((app) => build(app, true));

  const changes = changesOf(await s.project.plan());

  expect(changes).toContain("create aws_autoscaling_group");
  expect(changes.filter((change) => !change.startsWith("create "))).toEqual([]);
});
