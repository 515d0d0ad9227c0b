import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { type App, TerraformStack } from "cdktf";
import { EksCluster } from "../../lib/eks";
import { Project } from "../sandbox";
import { AwsError, AwsSandbox } from "../sandbox/aws";
import { deployOnly, runStrays } from "../sandbox/aws/strays";

// Only the key, the VPC, its gateway and an address are deployed. The soak's seed 1 meets this in a whole deploy.

const TAG = "kube-lifecycle/deployment";
const TYPES = ["aws_kms_key", "aws_vpc", "aws_internet_gateway", "aws_eip"];
let aws: AwsSandbox;
let project: Project;
let marked: any;
let write: (config: object) => void;

function build(app: App) {
  const stack = new TerraformStack(app, "app");
  new AwsProvider(stack, "aws", { region: aws.region, defaultTags: [{ tags: { team: "platform" } }] });
  new EksCluster(stack, "cluster", { name: "demo", version: "1.35", network: { natGateways: 1 } }).addNodeGroup("a");
}

beforeAll(async () => {
  aws = await AwsSandbox.start();
  project = await Project.create({ build, env: aws.env, path: [aws.bin] });
  ({ config: marked, write } = deployOnly(project, Object.fromEntries(TYPES.map((type) => [type, /./]))));
});
afterAll(() => Promise.all([project?.stop(), aws?.stop()]));

const idOf = (kind: string) =>
  aws
    .leftovers()
    .find((item) => item.startsWith(`${kind} `))
    ?.split(/[ /]/)
    .at(-1);

/** Ctrl-C comes when AWS has made these, and has not answered yet. */
async function deployUntilCtrlC(...actions: string[]) {
  const ctrlC = new AbortController();
  const waiting = new Set(actions.map((action) => `aws unanswered ${action}`));
  const forget = aws.timeline.on(/^aws unanswered/, ({ name }) => {
    if (waiting.delete(name) && waiting.size === 0) ctrlC.abort();
  });
  aws.intercept = ({ action }) => (actions.includes(action) ? "unanswered" : undefined);
  expect((await project.tryDeploy({ signal: ctrlC.signal })).text).toContain("context canceled");
  aws.intercept = undefined;
  forget();
}

test("what was deployed without the mark stays as it is, and its tags still change", async () => {
  const resource = structuredClone(marked.resource);
  delete resource.terraform_data;
  for (const block of Object.values<object>(resource).flatMap(Object.values)) {
    delete block.lifecycle;
    delete block.tags?.[TAG];
    block.description &&= "Secrets of EKS cluster demo";
  }
  write({ ...marked, resource });
  await project.deploy();

  write(marked);
  expect((await project.deploy()).text).toContain("1 added, 0 changed, 0 destroyed");

  const retagged = structuredClone(marked);
  Object.values<any>(retagged.resource.aws_vpc)[0].tags.owner = "me";
  write(retagged);
  await project.deploy();
  expect(aws.state.vpcs[0].tags).toEqual({ Name: "demo", team: "platform", owner: "me" });
  write(marked);
  await project.destroy();
  expect(aws.leftovers()).toEqual([]);
});

test("a destroy deletes the VPC and gateway that Ctrl-C left, and names the key and the address", async () => {
  const other = "00000000-0000-0000-0000-000000000000";
  const tags = (ResourceType: string) => ({
    TagSpecifications: [{ ResourceType, Tags: [{ Key: TAG, Value: other }] }],
  });
  const before = await aws.asGiven(async () => {
    const Description = `Secrets of EKS cluster demo, made by kube-lifecycle deployment ${other}`;
    await aws.call("kms", "CreateKey", { Description });
    await aws.call("ec2", "CreateVpc", { CidrBlock: "10.0.0.0/16", ...tags("vpc") });
    await aws.call("ec2", "CreateInternetGateway", tags("internet-gateway"));
    const { keys, vpcs, internetGateways } = aws.state;
    return { keys, vpcs, internetGateways };
  });
  await deployUntilCtrlC("CreateKey", "CreateVpc");
  await deployUntilCtrlC("CreateInternetGateway");
  await deployUntilCtrlC("AllocateAddress");
  await project.deploy();
  expect(aws.leftovers()).toHaveLength(8);

  const { text } = await project.destroy();

  const [AllocationId, KeyId] = [/eipalloc-\w+/.exec(aws.leftovers().join())?.[0], idOf("key")];
  expect(aws.leftovers()).toHaveLength(2);
  for (const name of [`Elastic IP ${AllocationId}`, `KMS key ${KeyId}`])
    expect(text).toContain(`the ${name} has no state, and stays`);
  // The stand-in answers this deletion with "not found", to end the provider's wait.
  await expect(aws.call("kms", "ScheduleKeyDeletion", { KeyId })).rejects.toThrow("Deleted.");
  expect(aws.state).toMatchObject(before);
  await aws.call("ec2", "ReleaseAddress", { AllocationId });
});

test("what was kept with state rm stays", async () => {
  await project.deploy();
  const all = aws.leftovers();
  const kept = (await project.stack().stateList()).filter((address) => address.startsWith("aws_"));
  await project.stack().run(["state", "rm", ...kept]);

  const { text } = await project.destroy();

  expect(aws.leftovers()).toEqual(all);
  for (const noun of ["KMS key", "VPC", "internet gateway"]) expect(text).toMatch(RegExp(`the use of .*the ${noun} `));

  // Another configuration that adopts the key turns its rotation off by default.
  const [KeyId, VpcId] = [idOf("key"), idOf("VPC")];
  const id = aws.state.vpcs.find((vpc) => vpc.id === VpcId)!.tags[TAG];
  await aws.call("kms", "DisableKeyRotation", { KeyId });
  await aws.call("ec2", "DeleteTags", { Resources: [VpcId, idOf("internet gateway")], Tags: [{ Key: TAG }] });
  expect(await runStrays(project, aws, id)).toContain(`the KMS key ${KeyId} has no state, and stays`);
  expect(aws.leftovers()).toEqual(all);
  aws.takeAsGiven(all);
});

describe("with a stray VPC, and a stray key whose successor has been deleted", () => {
  let id: string, KeyId: string, VpcId: string;

  beforeAll(async () => {
    await deployUntilCtrlC("CreateKey", "CreateVpc");
    [KeyId, VpcId] = [idOf("key")!, idOf("VPC")!];
    id = aws.state.vpcs.find((vpc) => vpc.id === VpcId)!.tags[TAG];
    const target = `-target=aws_kms_key.${Object.keys(marked.resource.aws_kms_key)[0]}`;
    for (const command of ["apply", "destroy"]) await project.stack().run([command, "-auto-approve", target]);
  });

  test("a grant on the key stops all deletion", async () => {
    const grant = { KeyId, GranteePrincipal: "arn:aws:iam::123456789012:role/a", Operations: ["Decrypt"] };
    const { GrantId } = await aws.call("kms", "CreateGrant", grant);
    expect(await runStrays(project, aws, id)).toContain(`the use of the KMS key ${KeyId}.`);
    expect(aws.leftovers()).toHaveLength(2);
    await aws.call("kms", "RevokeGrant", { KeyId, GrantId });
  });

  test("so does a subnet in the VPC", async () => {
    const { SubnetId } = (await aws.call("ec2", "CreateSubnet", { VpcId, CidrBlock: "10.0.0.0/24" })).Subnet;
    expect(await runStrays(project, aws, id)).toContain(`the use of the VPC ${VpcId}.`);
    expect(aws.leftovers()).toHaveLength(3);
    await aws.call("ec2", "DeleteSubnet", { SubnetId });
  });

  test("a key with an alias stays", async () => {
    await aws.call("kms", "CreateAlias", { AliasName: "alias/mine", TargetKeyId: KeyId });
    expect(await runStrays(project, aws, id)).toContain(`Deleted the VPC ${VpcId}`);
    expect(idOf("key")).toBe(KeyId);
    await aws.call("kms", "DeleteAlias", { AliasName: "alias/mine" });
  });

  test("other keys that may not be read are passed over, and the key is only named", async () => {
    const { KeyMetadata: other } = await aws.asGiven(() => aws.call("kms", "CreateKey", {}));
    aws.intercept = ({ action, params }) =>
      action === "DescribeKey" && params.KeyId === other.KeyId
        ? new AwsError("AccessDeniedException", "No.")
        : undefined;

    const { text } = await project.destroy();

    expect(idOf("key")).toBe(KeyId);
    expect(text).toContain(`the KMS key ${KeyId} has no state, and stays`);
  });
});
