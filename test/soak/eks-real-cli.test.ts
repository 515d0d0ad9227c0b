import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomUUID } from "node:crypto";
import { startCommand } from "../eks/program";
import { Timeline, toolchain } from "../sandbox";
import { ACCOUNT_ID, AwsSandbox, type EksStandIn } from "../sandbox/aws";

// The program's calls through the real AWS CLI, which checks their names and parameters, and prints the real errors.

const timeline = new Timeline();
let aws: AwsSandbox;
let eks: EksStandIn;
let env: Record<string, string>;

const run = (command: string, fields: object) => startCommand(aws, command, fields, { eks, env }).result;

beforeAll(async () => {
  aws = await AwsSandbox.start({ timeline, guardDuty: true });
  eks = await aws.existingCluster({ name: "demo", nodes: 1 });
  // A user's settings, each of which changes what the CLI prints.
  const AWS_CONFIG_FILE = join(aws.bin, "config");
  writeFileSync(AWS_CONFIG_FILE, "[default]\noutput = table\ncli_error_format = json\ncli_pager = less\n");
  env = { PATH: (await toolchain("awscli")).bin, HOME: aws.bin, AWS_CONFIG_FILE, AWS_EC2_METADATA_DISABLED: "true" };
});
afterAll(() => aws?.stop());

test("sets and lifts a log group's retention", async () => {
  const logGroupName = "/aws/eks/demo/cluster";
  await aws.call("logs", "CreateLogGroup", { logGroupName });
  for (const retentionDays of [30, 0]) {
    expect((await run("eks-log-retention", { logGroupName, managedName: "other", retentionDays })).exitCode).toBe(0);
    expect((await aws.call("logs", "DescribeLogGroups")).logGroups[0].retentionInDays ?? 0).toBe(retentionDays);
  }
});

test("holds an instance of a refresh, cancels the refresh, and later lets the instance go", async () => {
  const fields = { autoScalingGroupName: "own", hookName: "drain", templateVersion: 2 };
  const { instances } = Object.assign(aws.autoScaling, { refreshing: true });
  instances.push({ id: "i-old", templateVersion: 1, state: "Terminating:Wait" });
  instances.push({ id: "i-new", templateVersion: 2, state: "Pending" });
  expect((await run("eks-refresh", { ...fields, timeoutSeconds: 30 })).output).toMatch(
    /i-new to join[^]*was cancelled/,
  );

  instances.pop();

  expect(await run("eks-refresh", fields)).toEqual({ exitCode: 0, output: expect.stringContaining("Drained i-old") });
});

test("finds a role that has the deployment's mark and no state", async () => {
  const id = randomUUID();
  await aws.call("iam", "CreateRole", {
    RoleName: "lost",
    AssumeRolePolicyDocument: "{}",
    Description: `kube-lifecycle deployment ${id}`,
  });

  const { exitCode, output } = await run("eks-strays", { id });

  expect([exitCode, output]).toEqual([0, expect.stringContaining("aws iam delete-role --role-name lost")]);
  expect(output).not.toMatch(/failed|could not/i);
});

test("sweeps a deleted cluster's VPC under an assumed role", async () => {
  await aws.call("eks", "DeleteNodegroup", { clusterName: "demo", nodegroupName: "existing" });
  await timeline.waitFor("eks nodegroup deleted existing");
  await expect(aws.call("eks", "DeleteCluster", { name: "demo" })).rejects.toThrow("No cluster found");
  const assumeRoles = [{ roleArn: `arn:aws:iam::${ACCOUNT_ID}:role/admin` }];
  const { vpcId } = eks.description.resourcesVpcConfig;

  const result = await run("eks-sweep", { clusterName: "demo", vpcId, aws: { region: aws.region, assumeRoles } });

  expect(result).toEqual({ exitCode: 0, output: expect.not.stringContaining("Warning") });
  expect([aws.state.interfaces, aws.state.endpoints]).toEqual([[], []]);
  expect(aws.state.securityGroups.map(({ name }) => name)).toEqual(["default"]);
  expect(aws.cliCalls).toEqual([]);
});
