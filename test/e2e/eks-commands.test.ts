import { startCommand } from "../eks/program";
import { ACCOUNT, BACKUP } from "../eks/scenario";
import { Timeline, waitFor } from "../sandbox";
import { AwsError, AwsSandbox, type EksStandIn } from "../sandbox/aws";
import { stopsAt } from "./nodes";

// The commands that call both AWS and Kubernetes, without Terraform. The last group deletes the cluster.

const timeline = new Timeline();
let aws: AwsSandbox;
let eks: EksStandIn;

const start = (command: string, fields: object) => startCommand(aws, command, fields, { eks });
const run = (command: string, fields: object) => start(command, fields).result;
const said = (exitCode: number, words: string) => ({ exitCode, output: expect.stringContaining(words) });
const pod = (name: string, spec: object = {}) => ({
  ...{ apiVersion: "v1", kind: "Pod", metadata: { name, namespace: "default" } },
  spec: { containers: [{ name, image: name }], ...spec },
});

/** The result of a command that has run out of time for that reason, and not in a stall. */
async function runOutOfTime(reason: RegExp, command: string, fields: object, prepare = () => {}) {
  let result!: Awaited<ReturnType<typeof run>>;
  await stopsAt(reason, async (timeoutSeconds) => {
    prepare();
    return (result = await run(command, { ...fields, timeoutSeconds })).output;
  });
  return result;
}

beforeAll(async () => {
  aws = await AwsSandbox.start({ timeline, guardDuty: true, leakedInterfaces: 0 });
  eks = await aws.existingCluster({ name: "demo", nodes: 1 });
});
afterEach(() => (aws.intercept = undefined));
afterAll(() => aws?.stop());

describe("Pod Identity", () => {
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  let roleArn: string;
  const associate = (namespace: string, serviceAccount: string) =>
    aws.call("eks", "CreatePodIdentityAssociation", { clusterName: "demo", namespace, serviceAccount, roleArn });
  const credentialsOf = async (name: string) =>
    eks.identity.credentialsOf(await eks.kube.api.create(pod(name, { serviceAccountName: "web" }))).kind;

  beforeAll(async () => {
    const Action = ["sts:AssumeRole", "sts:TagSession"];
    const trust = { Statement: [{ Effect: "Allow", Principal: { Service: "pods.eks.amazonaws.com" }, Action }] };
    roleArn = (
      await aws.call("iam", "CreateRole", { RoleName: "pods", AssumeRolePolicyDocument: JSON.stringify(trust) })
    ).Role.Arn;
  });

  test("the wait ends only when pods get credentials, and leaves no account behind for a chart to trip over", async () => {
    aws.settings.associationDelayMs = Infinity;
    await associate("default", "web");
    const { program, result } = start("eks-pod-identity", { namespace: "default", serviceAccountName: "web" });
    await waitFor("the wait", () => program.output.includes("Waiting for EKS to give pods") || !program.running);
    expect(await credentialsOf("early")).toBe("node-role");

    aws.settings.associationDelayMs = 0;

    expect(await result).toEqual({ exitCode: 0, output: expect.not.stringContaining("Warning") });
    expect(await eks.kube.api.get(`${accounts}/web`)).toBeUndefined();
    await eks.kube.api.delete("/api/v1/namespaces/default/pods/early");
  });

  test("in a namespace that does not exist yet, a later association is waited for, and then removed", async () => {
    aws.settings.associationDelayMs = Infinity;
    await associate("later", "web");
    const before = [...eks.identity.associations.keys()];
    const fields = { namespace: "later", serviceAccountName: "web", clusterName: "demo", roleArn };
    const { program, result } = start("eks-pod-identity", fields);
    await waitFor("the wait", () => program.output.includes("Waiting for EKS to give pods") || !program.running);
    expect(program.running).toBe(true);

    aws.settings.associationDelayMs = 0;

    expect(await result).toEqual({ exitCode: 0, output: expect.not.stringContaining("Warning") });
    expect([...eks.identity.associations.keys()]).toEqual(before);
    expect(await eks.kube.api.get("/api/v1/namespaces/later")).toBeUndefined();
  });

  test("an account that was there stays, and a wait that runs out only warns", async () => {
    const fields = { namespace: "default", serviceAccountName: "default" };

    const result = await runOutOfTime(/EKS to give pods/, "eks-pod-identity", fields);

    expect(result).toEqual(said(0, "Warning: could not confirm"));
    expect(await eks.kube.api.get(`${accounts}/default`)).toBeDefined();
  });

  test("an aws-node that has an association is neither recorded nor rolled", async () => {
    const { association } = await associate("kube-system", "aws-node");
    const pods = () => eks.kubelet.pods({ labels: { "k8s-app": "aws-node" } });
    const restart = async (kind: string) => {
      await eks.kube.api.delete(`/api/v1/namespaces/kube-system/pods/${pods()[0].metadata.name}`);
      await waitFor("a new pod", () => pods().length === 1 && eks.identity.credentialsOf(pods()[0]).kind === kind);
    };
    await restart("pod-identity");
    const before = [await eks.kube.api.get(ACCOUNT), pods()[0].metadata.uid];

    for (const command of ["aws-node-record", "aws-node-roll"]) {
      expect(await run(command, { roleArn })).toEqual(said(1, "AwsNodeMode.UNMANAGED"));
    }

    expect([await eks.kube.api.get(ACCOUNT), pods()[0].metadata.uid]).toEqual(before);
    expect(await eks.kube.api.get(BACKUP)).toBeUndefined();
    eks.identity.delete(association.associationId);
    await restart("node-role");
  });
});

test("the restore of aws-node warns if its new pods cannot start, as the node role has no CNI permissions", async () => {
  const policy = { RoleName: "demo-node", PolicyArn: "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy" };
  await aws.call("iam", "DetachRolePolicy", policy);

  // One time limit covers the restore, where a stall may use it up, and the roll, which is to run out.
  let result = await run("aws-node-restore", { timeoutSeconds: 2 });
  for (let timeoutSeconds = 8; result.output.includes("Restoring aws-node timed out"); timeoutSeconds *= 4)
    result = await run("aws-node-restore", { timeoutSeconds });

  await aws.call("iam", "AttachRolePolicy", policy);
  expect(result).toEqual(said(0, "the node role lacks CNI permissions: attach AmazonEKS_CNI_Policy"));
});

describe("an instance refresh", () => {
  const fields = { autoScalingGroupName: "own", hookName: "drain", templateVersion: 2 };
  const launch = (id: string, templateVersion: number, state: string, ready: boolean) => {
    aws.autoScaling.instances.push({ id, templateVersion, state });
    return eks.kubelet.addNode(id, {
      providerId: `aws:///zone/${id}`,
      ready,
      labels: { "eks.amazonaws.com/compute-type": "auto" },
    });
  };
  const isOnOldNode = () => eks.kubelet.pods().some(({ metadata }) => metadata.name === "work");

  beforeAll(async () => {
    await Promise.all([launch("i-old", 1, "Terminating:Wait", true), launch("i-new", 2, "InService", false)]);
    await eks.kube.api.create(pod("work", { nodeName: "i-old" }));
    await timeline.waitFor("pod ready default/work");
  });

  test("is cancelled, with no pod evicted and in a renewed session, when the new node does not turn Ready", async () => {
    // The SDK renews a session that has less than five minutes left.
    aws.settings.sessionLifetimeMs = 290_000;
    const identity = { region: aws.region, assumeRoles: [{ roleArn: aws.deployerArn }] };
    const actions: string[] = [];
    aws.intercept = ({ action }) => void actions.push(action);

    const result = await runOutOfTime(/i-new to join/, "eks-refresh", { ...fields, aws: identity }, () => {
      aws.autoScaling.refreshing = true;
      actions.length = 0;
    });

    expect(actions.join()).toMatch(/DescribeAutoScalingGroups.*AssumeRole.*CancelInstanceRefresh/);
    expect(result).toEqual(said(1, "The refresh was cancelled"));
    expect([aws.autoScaling.refreshing, isOnOldNode()]).toEqual([false, true]);
  });

  test("lets an instance go only once its pods have", async () => {
    await eks.kubelet.setReady("i-new");
    let hadPods: boolean | undefined;
    aws.intercept = ({ action }) => void (action === "CompleteLifecycleAction" && (hadPods = isOnOldNode()));

    expect(await run("eks-refresh", fields)).toEqual(said(0, "Drained i-old"));

    expect([hadPods, aws.autoScaling.instances[0].state]).toEqual([false, "Terminating:Proceed"]);
  });

  test("also drains an instance that a lower maxSize makes the group give up", async () => {
    await launch("i-spare", 2, "InService", true);
    aws.autoScaling.maxSize = 1;
    let looks = 0;
    aws.intercept = ({ action }) => {
      if (action === "DescribeAutoScalingGroups" && ++looks === 2)
        aws.autoScaling.instances[2].state = "Terminating:Wait";
    };

    expect(await run("eks-refresh", fields)).toEqual(said(0, "Drained i-spare"));
  });
});

test("a log group that was there first gets the retention, unless logs in it could expire by that", async () => {
  const logGroupName = "/aws/eks/demo/cluster";
  const fields = { logGroupName, managedName: "placeholder" };
  const retention = async () => (await aws.call("logs", "DescribeLogGroups")).logGroups[0].retentionInDays;
  await aws.call("logs", "CreateLogGroup", { logGroupName });

  // Any group is older than this.
  expect(await run("eks-log-retention", { ...fields, retentionDays: 1e-9 })).toEqual(said(0, "was left as it is"));
  expect(await retention()).toBeUndefined();
  await run("eks-log-retention", { ...fields, retentionDays: 90 });
  expect(await retention()).toBe(90);
});

describe("the sweep, with GuardDuty in the VPC", () => {
  const network = () => eks.description.resourcesVpcConfig;
  const sweep = (more = {}) => run("eks-sweep", { clusterName: "demo", vpcId: network().vpcId, ...more });
  const left = () =>
    [
      ...aws.state.endpoints.map(({ service }) => service),
      ...aws.state.securityGroups.map(({ name }) => name.split("-")[0]),
    ].sort();
  const ALL = ["GuardDutyManagedSecurityGroup", "default", "guardduty-data"];

  test("leaves its endpoint while the cluster stands, and in a VPC of the user's", async () => {
    await sweep();
    await aws.call("eks", "DeleteNodegroup", { clusterName: "demo", nodegroupName: "existing" });
    await timeline.waitFor("eks nodegroup deleted existing");
    await expect(aws.call("eks", "DeleteCluster", { name: "demo" })).rejects.toThrow("No cluster found");

    expect(await sweep({ subnetIds: [network().subnetIds] })).toEqual({ exitCode: 0, output: "" });
    expect(left()).toEqual(ALL);
  });

  test("leaves it to another cluster in the library's VPC", async () => {
    const input = { SubnetId: network().subnetIds[0], Description: "Amazon EKS neighbour" };
    const { NetworkInterfaceId } = (await aws.call("ec2", "CreateNetworkInterface", input)).NetworkInterface;

    expect(await sweep()).toEqual(said(0, "GuardDuty's endpoint stays"));

    expect(left()).toEqual(ALL);
    await aws.call("ec2", "DeleteNetworkInterface", { NetworkInterfaceId });
  });

  test("otherwise frees the subnets, also when EKS has its other way of saying that the cluster has gone", async () => {
    const deleteSubnet = () => aws.call("ec2", "DeleteSubnet", { SubnetId: network().subnetIds[0] });
    await expect(deleteSubnet()).rejects.toThrow("DependencyViolation");
    const vague = new AwsError("ClientException", "No cluster found for name: demo.");
    aws.intercept = ({ service }) => (service === "eks" ? vague : undefined);

    expect(await sweep()).toEqual(said(0, "Deleted GuardDuty's endpoint"));

    expect(left()).toEqual(["default"]);
    await deleteSubnet();
  });
});
