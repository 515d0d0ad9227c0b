import { EksAccessPolicy, EksCluster } from "../../lib/eks";
import { raw } from "../../lib/terraform/text";
import {
  ACCOUNT,
  changesOf,
  type Edits,
  example,
  fewestReadyNodes,
  ROLE,
  type Scenario,
  startScenario,
} from "../eks/scenario";
import { govern, residentProvider } from "../sandbox/aws";

// One stack, where a host that turned unknown would break the plan. Its cluster is restricted, has no route out, and
// gives pods a range of their own. Each test starts where the last one ended.

const logGroupName = "/aws/eks/single/cluster";
const network = { zoneCount: 2, natGateways: 0, endpoints: ["sqs"], podCidr: "100.64.0.0/16" };
const system = { instanceTypes: ["m7g.large"], amiType: "BOTTLEROCKET_ARM_64", minSize: 2, maxSize: 3 };
const batch = { instanceTypes: ["m7i.large", "m6i.large"], spot: true, minSize: 0, maxSize: 10 };
const pinned = { minSize: 0, releaseVersion: "1.35.0-20260101" };
let s: Scenario;
let planner: Awaited<ReturnType<typeof residentProvider>>;

const group = (id: string) => [...s.aws.cluster().nodeGroups].find(([name]) => name.startsWith(`${id}-`))![1];

function edit(changes: Edits["cluster"] = {}, groups: Edits["groups"] = { system, batch, pinned }) {
  const cluster = {
    ...{ version: "1.35", administrators: [s.aws.deployerArn], network },
    ...{ publicAccessCidrs: ["203.0.113.0/24"], controlPlaneSecurityGroupIds: ["sg-0a1b2c3d"] },
    ...changes,
  };
  const extend = (eks: EksCluster) => {
    const principalArn = s.aws.deployerArn.replace("deployer", "planner");
    eks.grantAccess("plan", { principalArn, policy: EksAccessPolicy.ADMIN_VIEW });
    eks.addAddon("aws-efs-csi-driver");
  };
  return s.project.synth(example("eks-single-stack", { cluster, groups, extend }));
}

async function refusalOf(...changes: Parameters<typeof edit>): Promise<string> {
  await edit(...changes);
  const { exitCode, text } = await s.project.tryPlan();
  expect(exitCode).toBe(1);
  return text;
}

beforeAll(async () => {
  s = await startScenario({ region: "eu-west-1" });
  planner = await residentProvider(s.project, await s.aws.credentials("planner"));
  await s.aws.limit("planner", EksCluster.planStatements()[0].actions);
  await s.aws.call("logs", "CreateLogGroup", { logGroupName });
});
beforeEach(() => s.timeline.clear());
afterEach(() => expect(s.timeline.all(/^(stand-in error|node broken)/)).toEqual([]));
afterAll(() => Promise.all([planner?.stop(), s?.stop()]));

test("one deploy puts each add-on in its stage, and the vpc-cni add-on alone owns the annotation", async () => {
  await edit();

  const { text } = await s.project.deploy();

  expect(text).not.toContain("imported");
  const eks = s.aws.cluster();
  s.timeline.assertBefore(/^eks addon active (vpc-cni|kube-proxy|eks-pod-identity-agent)/, "eks nodegroup creating *");
  s.timeline.assertBefore("created helm_release.storage*", "eks nodegroup creating *");
  s.timeline.assertBefore("aws ec2:CreateVpcEndpoint", "node added *");
  s.timeline.assertBefore("node ready *", "eks addon creating coredns", "eks addon creating aws-ebs-csi-driver");
  expect(s.timeline.all(/^(aws refused|eks addon failed)/)).toEqual([]);
  expect(s.timeline.all("cni started *").map(({ name }) => name.split(" ").pop())).toEqual(["irsa", "irsa"]);
  expect(JSON.parse(eks.addons.get("vpc-cni").configurationValues).env.ENABLE_PREFIX_DELEGATION).toBe("true");
  expect(
    eks.podHasPermissions({ namespace: "kube-system", labels: { app: "ebs-csi-controller" } }, "ec2:CreateVolume"),
  ).toBe(true);
  expect(s.aws.state.roles.find(({ name }) => name.includes("ebs"))?.attached).toEqual([
    "arn:aws:iam::aws:policy/AmazonEBSCSIDriverPolicyV2",
  ]);
  s.timeline.assertBefore("eks pod identity created */efs-csi-node-sa", "eks addon creating aws-efs-csi-driver");
  expect(eks.hasPermissions("default", "reports", "s3:GetObject")).toBe(true);
  expect(eks.hasPermissions("default", "default", "s3:GetObject")).toBe(false);

  const { metadata } = await eks.kube.api.get(ACCOUNT);
  const owners = metadata.managedFields.filter(({ fieldsV1 }: any) => JSON.stringify(fieldsV1).includes(ROLE));
  expect(owners.map(({ manager }: any) => manager)).toEqual(["eks"]);
});

test("nodes reach AWS through endpoints alone, and their pods are in the pod subnets", () => {
  const { natGateways, endpoints, interfaces, subnets } = s.aws.state;
  const ofPods = interfaces.filter(({ tags }) => tags["eks:eni:owner"]);
  const subnetName = ({ subnetId }: { subnetId: string }) => subnets.find(({ id }) => id === subnetId)!.tags.Name;

  expect(natGateways).toEqual([]);
  expect(
    endpoints
      .map(({ service }) => service)
      .sort()
      .join(" "),
  ).toBe("ec2 ecr.api ecr.dkr eks-auth s3 sqs sts");
  expect(ofPods.map(subnetName).sort()).toEqual(["single-pod-0", "single-pod-1"]);
});

test("the log group that was there first has the retention", async () => {
  const { logGroups } = await s.aws.call("logs", "DescribeLogGroups");
  expect(logGroups).toContainEqual(expect.objectContaining({ logGroupName, retentionInDays: 90 }));
});

test("after an autoscaler and a company's policies, and with a new role path, a read-only role plans nothing", async () => {
  const { nodegroupName } = group("batch");
  const scalingConfig = { desiredSize: 1 };
  await s.aws.call("eks", "UpdateNodegroupConfig", { clusterName: "single", nodegroupName, scalingConfig });
  await s.timeline.waitFor("eks nodegroup updated batch*");
  await govern(s.aws);
  await edit({ rolePath: "/new/" });
  const principals = new Set<string | undefined>();
  s.aws.intercept = ({ principal }) => void principals.add(principal);

  const plan = await s.project.tryPlan({ env: planner.env }).finally(() => (s.aws.intercept = undefined));

  expect([...principals]).toEqual([s.aws.deployerArn.replace("deployer", "planner")]);
  expect(s.timeline.all("aws denied *").map(({ name }) => name)).toEqual([]);
  expect(plan.empty || plan.text).toBe(true);
});

test("tags of the app's own plan updates to what AWS can tag, and nothing else", async () => {
  await edit({ tags: { team: "platform ${x}" } });

  const plan = await s.project.plan({ env: planner.env });

  expect(plan.changes.filter(({ action, address }) => action !== "update" || !address.startsWith("aws_"))).toEqual([]);
  expect(changesOf(plan)).toEqual(
    expect.arrayContaining(["update aws_eks_cluster", "update aws_vpc", "update aws_iam_role"]),
  );
  expect(plan.text).toMatch(/"team" += "platform \$\{x\}"/);
  // The provider does see the company's tag.
  expect(plan.text).toMatch(/"CostCenter" += "42" -> null/);
});

describe("a plan is refused that would", () => {
  test("replace the cluster over a flag or a key, skip a version, open the API or take a security group off", async () => {
    const text = await refusalOf(
      {
        name: raw('replace(terraform.workspace, "default", "single")'),
        ...{ bootstrapSelfManagedAddons: false, bootstrapClusterCreatorAdminPermissions: true, createKmsKey: false },
        ...{ version: "1.37", publicAccessCidrs: undefined, controlPlaneSecurityGroupIds: undefined },
      },
      { system },
    );

    const props = ["bootstrapSelfManagedAddons", "bootstrapClusterCreatorAdminPermissions", "createKmsKey"];
    for (const prop of props) expect(text).toContain(`${prop} differs from what the cluster has`);
    for (const problem of ["one minor version at a time", "would open it to the internet", "would take off it"]) {
      expect(text).toContain(problem);
    }
  });

  test("drop the pods' range, or the library's key for one that is not known yet", async () => {
    const text = await refusalOf({ network: { ...network, podCidr: undefined }, kmsKeyArn: raw("timestamp()") });
    for (const kept of ["pod-range", "aws_kms_key"])
      expect(text).toMatch(RegExp(`Instance cannot be destroyed.*${kept}`));
  });

  test("take nodes past their pinned release", async () => {
    const groups = { system, batch, pinned: { ...pinned, diskSizeGb: 80 } };
    expect(await refusalOf({}, groups)).toContain("past their pinned releaseVersion");
  });
});

test("a group is added and another removed, and nothing else changes", async () => {
  await edit({ deletionProtection: true }, { system, pinned, extra: { minSize: 1 } });

  await s.project.deploy();

  const touched = s.timeline
    .all(/^(created|destroyed|modified) (?!terraform_data)/)
    .map(({ name }) => name.replace(/\..*nodes-(\w+?)_.*/, " $1"));
  expect(touched.sort()).toEqual([
    "created aws_eks_node_group extra",
    "created aws_launch_template extra",
    "destroyed aws_eks_node_group batch",
    "destroyed aws_launch_template batch",
  ]);
  s.timeline.assertBefore("node ready extra-*", "eks nodegroup deleting batch-*");
});

test("an upgrade goes to the control plane, then to add-ons and nodes, with a new instance type, pin and no protection", async () => {
  const groups = {
    system: { ...system, instanceTypes: ["m7g.xlarge"] },
    pinned: { ...pinned, diskSizeGb: 80, releaseVersion: "1.36.0-20260301" },
    extra: { minSize: 1 },
  };
  await edit({ version: "1.36" }, groups);
  // The CNI's versions do not follow Kubernetes', so an installed one can be newer than the next default.
  const newest = (s.aws.cluster().addons.get("vpc-cni").addonVersion = "v1.36.10-eksbuild.1");

  const fewest = await fewestReadyNodes(s.aws.cluster(), s.timeline, () => s.project.deploy());

  expect(fewest).toBe(3);
  const touched = s.timeline
    .all(/^(creating|destroying|modifying) (?!terraform_data)/)
    .map(({ name }) => name.split(".")[0]);
  expect([...new Set(touched)].sort()).toEqual(
    ["aws_eks_addon", "aws_eks_cluster", "aws_eks_node_group", "aws_launch_template"].map(
      (type) => `modifying ${type}`,
    ),
  );
  s.timeline.assertBefore(
    "eks cluster upgraded *",
    "eks addon updated kube-proxy",
    "eks nodegroup updated *",
    "eks addon updated coredns",
  );
  expect([...s.aws.cluster().nodeGroups.values()].map(({ version }) => version)).toEqual(Array(3).fill("1.36"));
  const { addons, description } = s.aws.cluster();
  expect([group("pinned").releaseVersion, description.deletionProtection]).toEqual(["1.36.0-20260301", false]);
  expect(description.tags).toEqual({ CostCenter: "42" });
  const versions = ["kube-proxy", "coredns", "vpc-cni"].map((name) => addons.get(name).addonVersion);
  expect(versions).toEqual(["v1.36.1-eksbuild.1", "v1.36.1-eksbuild.1", newest]);
  s.aws.settings.addonRelease += 1;
  expect((await s.project.plan()).changes).toEqual([]);
});

test("one destroy leaves only the log group that was never its own, and what the nodes need outlives them", async () => {
  await s.project.destroy();

  s.timeline.assertBefore(
    "eks addon deleted aws-ebs-csi-driver",
    "node removed *",
    "eks addon deleted vpc-cni",
    "destroying aws_iam_role_policy_attachment.*aws-node*",
  );
  s.timeline.assertBefore("eks cluster deleted *", "destroying aws_iam_role_policy_attachment.*cluster-role*");
  s.timeline.assertBefore("node removed *", "aws ec2:DeleteVpcEndpoints");
  expect(s.aws.leftovers()).toEqual([`log group ${logGroupName}`]);
});
