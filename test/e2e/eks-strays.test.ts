import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { type App, TerraformStack } from "cdktf";
import { Karpenter } from "../../lib/controllers";
import { EksCluster } from "../../lib/eks";
import { Project } from "../sandbox";
import { AwsError, AwsSandbox } from "../sandbox/aws";
import { deployOnly, runStrays } from "../sandbox/aws/strays";

// Only the marked resources are deployed, which needs no cluster. The soak's seed 13 meets this in a whole deploy.

let aws: AwsSandbox;
let project: Project;
let marked: any;
let write: (config: object) => void;
const CREATES = ["CreateRole", "PutRule", "CreateQueue"];
const TRUST = JSON.stringify({ Statement: [{ Effect: "Allow", Principal: { AWS: "*" }, Action: "sts:AssumeRole" }] });

function build(app: App) {
  const stack = new TerraformStack(app, "app");
  new AwsProvider(stack, "aws", { region: aws.region });
  const cluster = new EksCluster(stack, "cluster", { name: "demo", version: "1.35" });
  cluster.addNodeGroup("general");
  new Karpenter(stack, "karpenter", { cluster });
}

/** Leaves the step, the two roles that need no cluster, the launch template, the queue and its rules. */
async function start() {
  aws = await AwsSandbox.start();
  project = await Project.create({ build, env: aws.env, path: [aws.bin] });
  ({ config: marked, write } = deployOnly(project, {
    aws_iam_role: /^cluster_(cluster|node)-role/,
    aws_launch_template: /./,
    aws_sqs_queue: /./,
    aws_cloudwatch_event_rule: /./,
  }));
}

/** Ctrl-C comes when AWS has made all six. Five calls have no answer yet, and the provider still waits for the template. */
async function deployUntilCtrlC() {
  const ctrlC = new AbortController();
  let made = 0;
  const count = () => void (++made === 6 && ctrlC.abort());
  const forget = aws.timeline.on(/^aws unanswered/, count);
  aws.intercept = ({ action }) => {
    if (CREATES.includes(action)) return "unanswered";
    if (!action.startsWith("DescribeLaunchTemplate") || aws.state.launchTemplates.length === 0) return undefined;
    count();
    return new Promise<void>(() => {});
  };
  expect((await project.tryDeploy({ signal: ctrlC.signal })).text).toContain("context canceled");
  aws.intercept = undefined;
  forget();
  expect(await project.stack().stateList()).not.toContainEqual(expect.stringMatching(/^aws_/));
  expect(aws.leftovers()).toHaveLength(6);
}

const named = (kind: string) =>
  aws.leftovers().flatMap((item) => (item.startsWith(`${kind} `) ? item.slice(kind.length + 1) : []));

beforeAll(start);
afterAll(() => Promise.all([project?.stop(), aws?.stop()]));

test("what was deployed without the mark stays as it is", async () => {
  const { terraform_data: step, ...resource } = structuredClone(marked.resource);
  for (const block of Object.values<object>(resource).flatMap(Object.values)) {
    delete block.description;
    delete block.lifecycle;
    block.name_prefix = block.name_prefix.replace(/\$\{substr\(terraform_data.*/, "");
  }
  write({ ...marked, resource });
  await project.deploy();

  write(marked);
  const { text } = await project.deploy();

  expect(text).toContain(`terraform_data.${Object.keys(step)[0]} will be created`);
  expect(text).toContain("1 added, 0 changed, 0 destroyed");
  await project.destroy();
  expect(aws.leftovers()).toEqual([]);
});

test("a destroy deletes what Ctrl-C left without state, and spares the like of another deployment", async () => {
  await deployUntilCtrlC();
  const other = "00000000-0000-0000-0000-000000000000";
  const Description = `kube-lifecycle deployment ${other}`;
  await aws.call("iam", "CreateRole", { RoleName: "demo-node-1", AssumeRolePolicyDocument: TRUST, Description });
  await aws.call("events", "PutRule", { Name: "demo-karpenter-1", EventPattern: '{"source":["a"]}', Description });
  const queue = `demo-karpenter-${other.slice(0, 13)}-${"1".repeat(26)}`;
  await aws.call("sqs", "CreateQueue", { QueueName: queue });
  const template = { LaunchTemplateName: `eks-general-${other.slice(0, 13)}-${"1".repeat(26)}` };
  const created = await aws.call("ec2", "CreateLaunchTemplate", { ...template, LaunchTemplateData: { KeyName: "a" } });

  const { text } = await project.destroy();

  expect(text).toMatch(/Deleted the role demo-node-\w+, which had no state/);
  expect(aws.leftovers()).toEqual([
    `launch template ${created.LaunchTemplate.LaunchTemplateId}`,
    `queue ${queue}`,
    "role demo-node-1",
    "rule demo-karpenter-1",
  ]);
  await aws.call("ec2", "DeleteLaunchTemplate", template);
  await aws.call("iam", "DeleteRole", { RoleName: "demo-node-1" });
  await aws.call("events", "DeleteRule", { Name: "demo-karpenter-1" });
  const { QueueUrl } = await aws.call("sqs", "GetQueueUrl", { QueueName: queue });
  await aws.call("sqs", "DeleteQueue", { QueueUrl }).catch(() => {});
});

describe("with strays in the account", () => {
  let RoleName: string, Rule: string, QueueUrl: string, template: string;

  beforeAll(async () => {
    await deployUntilCtrlC();
    [[RoleName], [Rule], [template]] = ["role", "rule", "launch template"].map(named);
    ({ QueueUrl } = await aws.call("sqs", "GetQueueUrl", { QueueName: named("queue")[0] }));
  });

  /** Runs the step as a `-replace` would, but keeps its ID for the next test. */
  async function expectNothingDeleted(because: string, input = {}) {
    const before = aws.leftovers();
    const id = (await aws.call("iam", "GetRole", { RoleName })).Role.Description.split(" ").at(-1);
    expect(await runStrays(project, aws, id, input)).toContain(because);
    expect(aws.leftovers()).toEqual(before);
  }

  test("without a permit they are only named", () =>
    expectNothingDeleted(`the role ${RoleName} has no state, and stays, because deleting it is not permitted`, {
      deleteLeftOvers: null,
    }));

  test("a role with a policy stops all deletion", async () => {
    const Statement = [{ Effect: "Allow", Action: "s3:*", Resource: "*" }];
    const PolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    await aws.call("iam", "PutRolePolicy", { RoleName, PolicyName: "own", PolicyDocument });
    await expectNothingDeleted(`the use of the role ${RoleName}.`);
    await aws.call("iam", "DeleteRolePolicy", { RoleName, PolicyName: "own" });
  });

  test("so does a rule with a target", async () => {
    await aws.call("events", "PutTargets", {
      Rule,
      Targets: [{ Id: "own", Arn: "arn:aws:sqs:us-east-1:123456789012:q" }],
    });
    await expectNothingDeleted(`the use of the rule ${Rule}.`);
    await aws.call("events", "RemoveTargets", { Rule, Ids: ["own"] });
  });

  test("so does a queue with a message", async () => {
    await aws.call("sqs", "SendMessage", { QueueUrl, MessageBody: "keep me" });
    await expectNothingDeleted("the use of the queue ");
    await aws.call("sqs", "PurgeQueue", { QueueUrl });
  });

  test("so does a template of a node group", async () => {
    const group = { clusterName: "demo", nodegroupName: "moved" };
    const { description } = await aws.existingCluster({ name: "demo" });
    await aws.call("eks", "CreateNodegroup", {
      ...group,
      nodeRole: "arn:aws:iam::123456789012:role/demo-node",
      subnets: description.resourcesVpcConfig.subnetIds,
      scalingConfig: { minSize: 0, maxSize: 1, desiredSize: 0 },
      launchTemplate: { id: template },
    });
    await aws.timeline.waitFor("eks nodegroup active moved");
    await expectNothingDeleted("the use of the launch template ");
    await expectNothingDeleted("the use of the launch template ", { clusterName: "renamed", firstClusterName: "demo" });
    await aws.call("eks", "DeleteNodegroup", group);
    await aws.timeline.waitFor("eks nodegroup deleted moved");
  });

  test("a copy named after one stays, as does one with the keep tag, and a refusal does not stop the destroy", async () => {
    const QueueName = `${named("queue")[0]}-dlq`;
    await aws.call("sqs", "CreateQueue", { QueueName });
    await aws.call("ec2", "CreateTags", {
      Resources: [template],
      Tags: [{ Key: "kube-lifecycle/keep", Value: "true" }],
    });
    aws.intercept = ({ action, params }) =>
      action === "DeleteRole" && params.RoleName === RoleName ? new AwsError("AccessDenied", "No.", 403) : undefined;

    const { text } = await project.destroy();

    expect(aws.leftovers()).toEqual([`launch template ${template}`, `queue ${QueueName}`, `role ${RoleName}`]);
    expect(text).toContain(`the role ${RoleName} stays.`);
  });
});
