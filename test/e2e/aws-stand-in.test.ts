import { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import { EksAddon } from "@cdktf/provider-aws/lib/eks-addon";
import { EksCluster } from "@cdktf/provider-aws/lib/eks-cluster";
import { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { type App, TerraformStack } from "cdktf";
import { Project, Timeline, waitFor, Webhook } from "../sandbox";
import { ACCOUNT_ID, AwsSandbox, type EksStandIn } from "../sandbox/aws";

// Each rule of the AWS stand-in, broken once. A stand-in that accepts everything would prove nothing.

const timeline = new Timeline();
let aws: AwsSandbox;
let neighbour: EksStandIn;
let project: Project;

const role = (name: string) => `arn:aws:iam::${ACCOUNT_ID}:role/${name}`;
const policy = (name: string) => `arn:aws:iam::aws:policy/${name}`;
const trust = (statement: object) =>
  JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", ...statement }] });
const eks = (operation: string, input: object) => aws.call("eks", operation, { clusterName: "old", ...input });
const network = () => neighbour.description.resourcesVpcConfig;

beforeAll(async () => {
  aws = await AwsSandbox.start({ timeline });
  neighbour = await aws.existingCluster({ name: "old", cniOnNodeRole: false, oidcProvider: true });
  project = await Project.create({ timeline, env: aws.env, path: [aws.bin] });
});

beforeEach(() => {
  timeline.clear();
  Object.assign(aws.settings, { patienceMs: 120_000, accessDelayMs: 0 });
});

afterEach(() => expect(timeline.all("stand-in error *")).toEqual([]));

afterAll(() => Promise.all([project?.stop(), aws?.stop()]));

describe("a stack on the bare bindings, with only Terraform's implicit order", () => {
  function build(app: App) {
    const stack = new TerraformStack(app, "bare");
    new AwsProvider(stack, "aws");
    const { subnetIds } = network();
    const cluster = new EksCluster(stack, "cluster", {
      name: "bare",
      roleArn: role("old-cluster"),
      vpcConfig: { subnetIds },
      bootstrapSelfManagedAddons: false,
      accessConfig: { authenticationMode: "API", bootstrapClusterCreatorAdminPermissions: true },
    });
    const clusterName = cluster.name;
    const group = { clusterName, subnetIds, scalingConfig: { minSize: 1, maxSize: 1, desiredSize: 1 } };
    const nodes = new EksNodeGroup(stack, "nodes", { ...group, nodeGroupName: "early", nodeRoleArn: role("old-node") });
    new EksAddon(stack, "cni", { clusterName, addonName: "vpc-cni", dependsOn: [nodes] });
    new EksAddon(stack, "dns", { clusterName, addonName: "coredns" });
    new EksAccessEntry(stack, "creator", { clusterName, principalArn: aws.deployerArn });

    const emptyRole = (service: string) =>
      new IamRole(stack, service, { assumeRolePolicy: trust({ Principal: { Service: `${service}.amazonaws.com` } }) })
        .arn;
    new EksNodeGroup(stack, "powerless_nodes", { ...group, nodeRoleArn: emptyRole("ec2") });
    new EksCluster(stack, "powerless", { name: "powerless", roleArn: emptyRole("eks"), vpcConfig: { subnetIds } });
  }

  let text: string;
  beforeAll(async () => {
    aws.settings.patienceMs = 3000;
    await project.synth(build);
    ({ text } = await project.tryDeploy());
  });

  test.each([
    [
      "nodes before the CNI",
      /Node Group \(bare:early\).*?CREATE_FAILED.*?NodeCreationFailure: .*?it (has no CNI|is starting)/,
    ],
    ["CoreDNS without nodes", /Add-On \(bare:coredns\).*?InsufficientNumberOfReplicas/],
    ["a second access entry for the creator", /Access Entry \(bare:.*?ResourceInUseException/],
    ["a node role without its policies", /Managed Policies associated with it: AmazonEKSWorkerNodePolicy/],
    ["a cluster role without its policy", /Cluster \(powerless\).*?lacks AmazonEKSClusterPolicy/],
  ])("fails on %s", (_, error) => expect(text).toMatch(error));

  test("finds no aws-node without the self-managed add-ons, so its node never turns Ready", async () => {
    const cluster = aws.cluster("bare");
    expect(await cluster.kube.api.get("/api/v1/namespaces/kube-system/serviceaccounts/aws-node")).toBeUndefined();
    await waitFor("the reason", () => cluster.machines.obstacle("early-1") === "it has no CNI");
    expect(cluster.kube.host).not.toBe(neighbour.kube.host);
  });

  test("cannot delete the cluster before its node group", async () => {
    await expect(aws.call("eks", "DeleteCluster", { name: "bare" })).rejects.toThrow("Cluster has nodegroups attached");
    await eks("DeleteNodegroup", { clusterName: "bare", nodegroupName: "early" });
    await timeline.waitFor("eks nodegroup deleted early");
    await expect(aws.call("eks", "DeleteCluster", { name: "bare" })).rejects.toThrow("No cluster found");
    expect(aws.leftovers()).toEqual([expect.stringMatching(/^role /), expect.stringMatching(/^role /)]);
  });
});

describe("tokens", () => {
  async function statusFor(roleName: string, clusterName = "old") {
    const env = await aws.credentials(roleName);
    const { stdout } = await project.run("aws", ["eks", "get-token", "--cluster-name", clusterName], { env });
    const client = neighbour.kube.client({ token: JSON.parse(stdout).status.token });
    return () =>
      client.list("/api/v1/secrets").then(
        () => 200,
        ({ status }) => status,
      );
  }

  test("need an access entry, then a policy, and then some time", async () => {
    const status = await statusFor("late");
    expect(await status()).toBe(401);
    await eks("CreateAccessEntry", { principalArn: role("late") });
    expect(await status()).toBe(403);
    const policyArn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";
    const association = { principalArn: role("late"), policyArn, accessScope: { type: "cluster" } };
    aws.settings.accessDelayMs = 3_600_000;
    await eks("AssociateAccessPolicy", association);
    expect(await status()).toBe(403);
    aws.settings.accessDelayMs = 10;
    await eks("AssociateAccessPolicy", association);
    await timeline.waitFor("eks access granted late");
    expect(await status()).toBe(200);
  });

  test("are for one cluster, and expire", async () => {
    expect(await (await statusFor("deployer"))()).toBe(200);
    expect(await (await statusFor("deployer", "another"))()).toBe(401);
    aws.settings.tokenLifetimeMs = 0;
    expect(await (await statusFor("deployer"))()).toBe(401);
  });
});

describe("a cluster with the self-managed add-ons", () => {
  const account = "/api/v1/namespaces/kube-system/serviceaccounts/aws-node";
  const annotate = (name: string) =>
    neighbour.kube.api.patch(account, { metadata: { annotations: { "eks.amazonaws.com/role-arn": role(name) } } });
  const obstacle = (pattern: RegExp) =>
    waitFor(`${pattern}`, () => pattern.test(neighbour.machines.obstacle("main-1") ?? ""));

  async function cniRole(RoleName: string, subject: string) {
    const { issuer } = neighbour;
    const AssumeRolePolicyDocument = trust({
      Action: "sts:AssumeRoleWithWebIdentity",
      Principal: { Federated: `arn:aws:iam::${ACCOUNT_ID}:oidc-provider/${issuer}` },
      Condition: { StringEquals: { [`${issuer}:sub`]: `system:serviceaccount:kube-system:${subject}` } },
    });
    await aws.call("iam", "CreateRole", { RoleName, AssumeRolePolicyDocument });
    await aws.call("iam", "AttachRolePolicy", { RoleName, PolicyArn: policy("AmazonEKS_CNI_Policy") });
  }

  test("has aws-node, with its labels", async () => {
    expect((await neighbour.kube.api.get(account)).metadata.labels).toMatchObject({ "k8s-app": "aws-node" });
  });

  test("turns a node Ready only once a pod of aws-node is created with permissions", async () => {
    const scalingConfig = { minSize: 1, maxSize: 1, desiredSize: 1 };
    await eks("CreateNodegroup", {
      nodegroupName: "main",
      nodeRole: role("old-node"),
      subnets: network().subnetIds,
      scalingConfig,
    });
    await obstacle(/aws-node is not authorized/);

    await cniRole("cni", "aws-node");
    await cniRole("for-another", "another");
    await annotate("cni");
    await waitFor("the account's permissions", () =>
      neighbour.hasPermissions("kube-system", "aws-node", "ec2:CreateNetworkInterface"),
    );
    expect(neighbour.hasPermissions("kube-system", "aws-node", "ec2:CreateVolume")).toBe(false);
    expect(neighbour.podHasPermissions({ labels: { "k8s-app": "aws-node" } }, "ec2:CreateNetworkInterface")).toBe(
      false,
    );
    await annotate("for-another");
    await waitFor("the end of the permissions", () => !neighbour.hasPermissions("kube-system", "aws-node"));
    expect(timeline.has("node ready *")).toBe(false);

    await annotate("cni");
    await neighbour.kube.api.delete("/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app=aws-node");
    await timeline.waitFor("eks nodegroup active main");
    timeline.assertBefore("cni started main-1 irsa", "eks nodegroup active main");
    const { spec } = timeline.all("cni started *")[0].detail;
    expect(spec.containers[0].env).toContainEqual({ name: "AWS_ROLE_ARN", value: role("cni") });
  });

  test("breaks the node when its route goes", async () => {
    const { id: RouteTableId, egress: GatewayId } = aws.state.routeTables.find(({ egress }) => egress)!;
    const route = { RouteTableId, DestinationCidrBlock: "0.0.0.0/0" };
    await aws.call("ec2", "DeleteRoute", route);
    await obstacle(/no route to the internet/);
    await timeline.waitFor("node unready main-1");
    await aws.call("ec2", "CreateRoute", { ...route, GatewayId });
    await timeline.waitFor("node ready main-1");
  });

  test("lets a managed add-on take over only with OVERWRITE", async () => {
    await eks("CreateAddon", { addonName: "kube-proxy" });
    expect((await timeline.waitFor("eks addon failed kube-proxy")).detail).toMatch("ConfigurationConflict");
    await eks("CreateAddon", { addonName: "coredns", resolveConflicts: "OVERWRITE" });
    await timeline.waitFor("eks addon active coredns");
  });

  test("fails an add-on whose Service a silent webhook intercepts", async () => {
    const { kube } = neighbour;
    const { url, caBundle } = await Webhook.start(kube, { open: false });
    const rules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["services"] }];
    const configuration = await kube.api.create({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name: "services" },
      webhooks: [
        {
          name: "a.example.com",
          clientConfig: { url, caBundle },
          rules,
          sideEffects: "None",
          admissionReviewVersions: ["v1"],
        },
      ],
    });
    const probe = { metadata: { name: "probe" }, spec: { ports: [{ port: 80 }] } };
    const tryService = () => kube.api.request("POST", "/api/v1/namespaces/default/services?dryRun=All", probe);
    await waitFor("the webhook to count", () =>
      tryService().then(
        () => false,
        () => true,
      ),
    );
    await eks("CreateAddon", { addonName: "metrics-server" });
    expect((await timeline.waitFor("eks addon failed metrics-server")).detail).toMatch("AdmissionRequestDenied");
    await kube.api.delete(await kube.api.pathOf(configuration));
    await waitFor("the webhook to go", () => tryService().catch(() => false));
  });

  test("deleted without a drain, leaves a load balancer, an interface and a security group that hold the network", async () => {
    const spec = { type: "LoadBalancer", ports: [{ port: 80 }] };
    await neighbour.kube.api.create({ apiVersion: "v1", kind: "Service", metadata: { name: "shop" }, spec });
    await timeline.waitFor("provisioned Service default/shop");
    await eks("DeleteNodegroup", { nodegroupName: "main" });
    await timeline.waitFor("eks nodegroup deleted main");
    await expect(aws.call("eks", "DeleteCluster", { name: "old" })).rejects.toThrow("No cluster found");

    const [leaked] = aws.state.interfaces;
    expect(leaked).toMatchObject({ status: "available", tags: { "cluster.k8s.amazonaws.com/name": "old" } });
    expect(aws.leftovers()).toEqual(expect.arrayContaining([`interface ${leaked.id}`, "old: Service default/shop"]));
    const { vpcId, clusterSecurityGroupId } = network();
    const refusal = (operation: string, input: object) => expect(aws.call("ec2", operation, input)).rejects;
    await refusal("DeleteSubnet", { SubnetId: leaked.subnetId }).toThrow(
      `${leaked.id}, the load balancer of Service default/shop`,
    );
    await refusal("DeleteSecurityGroup", { GroupId: clusterSecurityGroupId }).toThrow(/DependencyViolation.*eni-/);
    await refusal("DeleteVpc", { VpcId: vpcId }).toThrow(/DependencyViolation.*eks-cluster-sg-old/);
  });
});
