import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { type App, TerraformStack } from "cdktf";
import { Karpenter } from "../../lib/controllers";
import { EksCluster } from "../../lib/eks";
import { startCommand } from "../eks/program";
import { startScenario } from "../eks/scenario";
import type { Project } from "../sandbox";
import { AwsError, type AwsSandbox } from "../sandbox/aws";

// Only the marked resources are deployed, which needs no cluster.

const TAG = "kube-lifecycle/deployment";
const ROLES = { aws_iam_role: /^cluster_(cluster|node)-role/ };
const NAMED = { ...ROLES, aws_launch_template: /./, aws_sqs_queue: /./, aws_cloudwatch_event_rule: /./ };
const NETWORK = { aws_kms_key: /./, aws_vpc: /./, aws_internet_gateway: /./, aws_eip: /./ };
let aws: AwsSandbox;
let project: Project;
let stop: () => Promise<unknown>;
let whole: any;

function build(app: App) {
  const stack = new TerraformStack(app, "app");
  new AwsProvider(stack, "aws", { region: aws.region, defaultTags: [{ tags: { team: "platform" } }] });
  const cluster = new EksCluster(stack, "cluster", { name: "demo", version: "1.35", network: { natGateways: 1 } });
  cluster.addNodeGroup("general");
  new Karpenter(stack, "karpenter", { cluster });
}

/** The stack, cut down to the step `strays` and the resources whose names match, by type. */
function only(names: Record<string, RegExp>) {
  const { resource, data, terraform, provider } = structuredClone(whole);
  const kept = Object.entries({ terraform_data: /strays/, ...names }).map(([type, name]) => {
    const blocks = Object.entries<any>(resource[type]).filter(([key]) => name.test(key));
    const isKept = (entry: string) => entry.split(".")[0] in names;
    const cut = blocks.map(([key, block]) => [key, { ...block, depends_on: block.depends_on?.filter(isKept) }]);
    return [type, Object.fromEntries(cut)];
  });
  return {
    terraform: { ...terraform, required_providers: { aws: terraform.required_providers.aws } },
    provider: { aws: provider.aws },
    data: { aws_partition: data.aws_partition },
    resource: Object.fromEntries(kept),
  };
}

const write = (config: object) => project.writeFile("cdktf.out/stacks/app/cdk.tf.json", JSON.stringify(config));
const first = (blocks: object): any => Object.values(blocks)[0];
const commands = (text: string) => (text.match(/(?<=: )aws \w+ [\w-]+( --\S+ \S+)+/g) ?? []).sort();
const all = (kind: string) =>
  aws.leftovers().flatMap((item) => (item.startsWith(`${kind} `) ? item.slice(kind.length + 1) : []));

/** Ctrl-C comes when AWS has carried out so many of these calls, and has not answered yet. */
async function deployUntilCtrlC(calls: number, ...actions: string[]) {
  const ctrlC = new AbortController();
  const forget = aws.timeline.on(/^aws unanswered/, () => void (--calls === 0 && ctrlC.abort()));
  aws.intercept = ({ action }) => (actions.includes(action) ? "unanswered" : undefined);
  expect((await project.tryDeploy({ signal: ctrlC.signal })).text).toContain("context canceled");
  aws.intercept = undefined;
  forget();
}

async function forgetAll() {
  const kept = (await project.stack().stateList()).filter((address) => address.startsWith("aws_"));
  await project.stack().run(["state", "rm", ...kept]);
}

beforeAll(async () => {
  ({ aws, project, stop } = await startScenario());
  await project.synth(build);
  whole = structuredClone(project.stack().config);
});
// What a test leaves has another ID than the next test's, which must not name it.
afterEach(() => {
  aws.intercept = undefined;
  aws.takeAsGiven(aws.leftovers());
});
afterAll(() => stop?.());

test("a role kept with state rm survives, and is named with its command, whatever old state permits", async () => {
  const old = only(ROLES);
  first(old.resource.terraform_data).input.deleteLeftOvers = true;
  write(old);
  await project.deploy();
  const roles = all("role");
  await forgetAll();
  write(only(ROLES));

  const { text } = await project.destroy();

  expect(roles).toHaveLength(2);
  expect(all("role")).toEqual(roles);
  expect(commands(text)).toEqual(roles.map((name) => `aws iam delete-role --role-name ${name}`));
});

test("what was deployed without the mark stays as it is, and its tags still change", async () => {
  const unmarked = only({ ...NAMED, ...NETWORK });
  delete unmarked.resource.terraform_data;
  for (const block of Object.values<object>(unmarked.resource).flatMap(Object.values)) {
    delete block.description;
    delete block.lifecycle;
    delete block.tags?.[TAG];
    block.name_prefix &&= block.name_prefix.replace(/\$\{substr\(terraform_data.*/, "");
  }
  write(unmarked);
  await project.deploy();

  const marked = only({ ...NAMED, ...NETWORK });
  write(marked);
  expect((await project.deploy()).text).toContain("1 added, 0 changed, 0 destroyed");

  first(marked.resource.aws_vpc).tags.owner = "me";
  write(marked);
  await project.deploy();
  expect(aws.state.vpcs[0].tags).toEqual({ Name: "demo", team: "platform", owner: "me" });
  await project.destroy();
  expect(aws.leftovers()).toEqual([]);
});

test("a change to the step's input changes nothing in the cloud, and a clean destroy names nothing", async () => {
  const config = only({ ...NAMED, ...NETWORK });
  const step = first(config.resource.terraform_data);
  // As when the provider's settings hold a token.
  delete step.lifecycle;
  step.input.deleteLeftOvers = true;
  write(config);
  await project.deploy();

  delete step.input.deleteLeftOvers;
  write(config);

  expect((await project.deploy()).text).toContain("0 added, 1 changed, 0 destroyed");
  expect((await project.destroy()).text).not.toContain("Warning: ");
});

test("a destroy names the roles, rules, queue and template that Ctrl-C left, but no copy named after one", async () => {
  write(only(NAMED));
  await deployUntilCtrlC(6, "CreateRole", "PutRule", "CreateQueue", "CreateLaunchTemplate");
  const { QueueUrl } = await aws.call("sqs", "GetQueueUrl", { QueueName: all("queue")[0] });
  await aws.asGiven(() => aws.call("sqs", "CreateQueue", { QueueName: `${all("queue")[0]}-dlq` }));
  const left = aws.leftovers();

  const { text } = await project.destroy();

  const region = `--region ${aws.region}`;
  expect(left).toHaveLength(6);
  expect(aws.leftovers()).toEqual(left);
  expect(commands(text)).toEqual([
    `aws ec2 delete-launch-template --launch-template-id ${all("launch template")[0]} ${region}`,
    ...all("rule").map((name) => `aws events delete-rule --name ${name} ${region}`),
    ...all("role").map((name) => `aws iam delete-role --role-name ${name}`),
    expect.stringMatching(`^aws sqs delete-queue --queue-url http\\S+${new URL(QueueUrl).pathname} ${region}$`),
  ]);
});

test("a destroy names the key, VPC, gateway and address that Ctrl-C left, past a key that it may not read", async () => {
  write(only(NETWORK));
  await deployUntilCtrlC(2, "CreateKey", "CreateVpc");
  await deployUntilCtrlC(1, "CreateInternetGateway");
  await deployUntilCtrlC(1, "AllocateAddress");
  await project.deploy();
  const { KeyMetadata: other } = await aws.asGiven(() => aws.call("kms", "CreateKey", {}));
  aws.intercept = ({ action, params }) =>
    action === "DescribeKey" && params.KeyId === other.KeyId ? new AwsError("AccessDeniedException", "No.") : undefined;

  const { text } = await project.destroy();

  const [region, address] = [`--region ${aws.region}`, /eipalloc-\w+/.exec(aws.leftovers().join())?.[0]];
  expect(aws.leftovers()).toHaveLength(4);
  expect(commands(text)).toEqual([
    `aws ec2 delete-internet-gateway --internet-gateway-id ${all("internet gateway")[0]} ${region}`,
    `aws ec2 delete-vpc --vpc-id ${all("VPC")[0]} ${region}`,
    `aws ec2 release-address --allocation-id ${address} ${region}`,
    `aws kms schedule-key-deletion --key-id ${all("key")[0].split("/").at(-1)} ${region}`,
  ]);
});

test("a finished key, VPC and gateway that were kept get no command", async () => {
  write(only({ aws_kms_key: /./, aws_vpc: /./, aws_internet_gateway: /./ }));
  await project.deploy();
  const kept = aws.leftovers();
  await forgetAll();

  const { text } = await project.destroy();

  expect(aws.leftovers()).toEqual(kept);
  expect(commands(text)).toEqual([]);
});

describe("with a role left over", () => {
  const id = "11111111-1111-1111-1111-111111111111";
  const command = "aws iam delete-role --role-name lost";
  const search = () => startCommand(aws, "eks-strays", { id }).result;
  const refuse = (refused: string, code: string) =>
    (aws.intercept = ({ action }) => (action === refused ? new AwsError(code, "No.") : undefined));

  beforeAll(() => {
    const Description = `kube-lifecycle deployment ${id}`;
    return aws.call("iam", "CreateRole", { RoleName: "lost", AssumeRolePolicyDocument: "{}", Description });
  });

  test("a failure with another kind does not hide it", async () => {
    refuse("ListRules", "ValidationException");
    const { exitCode, output } = await search();
    expect([exitCode, commands(output)]).toEqual([0, [command]]);
    expect(output).toContain("could not look for a left-over rule.");
  });

  test("it is found on a later page of the list", async () => {
    for (let index = 0; index < 100; index++)
      await aws.call("iam", "CreateRole", { RoleName: `another-${index}`, AssumeRolePolicyDocument: "{}" });
    const markers: unknown[] = [];
    aws.intercept = ({ action, params }) => void (action === "ListRoles" && markers.push(params.Marker));

    expect(commands((await search()).output)).toEqual([command]);
    expect(markers).toEqual([undefined, expect.any(String)]);
  });

  test("it is not named if only the list still shows it", async () => {
    refuse("GetRole", "NoSuchEntity");
    expect(await search()).toEqual({ exitCode: 0, output: "" });
  });
});
