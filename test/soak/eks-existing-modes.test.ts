import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { type App, TerraformStack } from "cdktf";
import { AwsNodeMode, EksAccessPolicy, ExistingEksCluster, type ExistingEksClusterProps } from "../../lib/eks";
import { type Scenario, startScenario } from "../eks/scenario";

let s: Scenario;

function edit(props: Partial<ExistingEksClusterProps>, more: (cluster: ExistingEksCluster) => unknown = () => {}) {
  return s.project.synth((app: App) => {
    const stack = new TerraformStack(app, "existing");
    new AwsProvider(stack, "aws", { region: "us-east-1" });
    more(new ExistingEksCluster(stack, "cluster", { name: "legacy", ...props }));
  });
}

beforeEach(async () => void (s = await startScenario()));
afterEach(() => s?.stop());

test("on IPv6, a node that joins after aws-node was adopted gets its prefix", async () => {
  const eks = await s.aws.existingCluster({ name: "legacy", nodes: 1, oidcProvider: true, ipv6: true });
  await edit({});

  await s.project.deploy();

  expect(eks.hasPermissions("kube-system", "aws-node", "ec2:AssignIpv6Addresses")).toBe(true);
  await eks.addNode("later", { roleArn: eks.nodeGroups.get("existing").nodeRole });
  await s.timeline.waitFor("node ready later");
  expect(s.timeline.has("cni started later irsa")).toBe(true);
});

test("on Auto Mode alone, the plan names autoMode, with which an idle cluster deploys", async () => {
  await s.aws.existingCluster({ name: "legacy", oidcProvider: true, autoMode: true });
  await edit({});
  expect((await s.project.tryPlan()).text).toContain("Set autoMode: true");

  await edit({ autoMode: true });
  await s.project.deploy();
  await s.project.destroy();

  expect(s.aws.leftovers()).toEqual([]);
});

test("on CONFIG_MAP, an access entry is refused by the plan", async () => {
  await s.aws.existingCluster({ name: "legacy", authenticationMode: "CONFIG_MAP" });
  const access = { principalArn: s.aws.deployerArn, policy: EksAccessPolicy.VIEW };
  await edit({ awsNode: AwsNodeMode.UNMANAGED }, (cluster) => cluster.grantAccess("viewer", access));

  const { exitCode, text } = await s.project.tryPlan();

  expect([exitCode, text]).toEqual([1, expect.stringContaining("Change the mode to API_AND_CONFIG_MAP")]);
});
