import { waitFor } from "../support/wait";
import type { EksStandIn } from "./eks/cluster";
import type { AwsSandbox } from "./sandbox";

export interface ExistingClusterOptions {
  readonly name: string;
  readonly version?: string;
  /** The size of its node group, `existing`. None by default. */
  readonly nodes?: number;
  /** True by default, as on a cluster where aws-node has no role of its own. False detaches it once the nodes are up. */
  readonly cniOnNodeRole?: boolean;
  /** Whether the account has an OIDC provider for it. False by default. */
  readonly oidcProvider?: boolean;
}

const managed = (name: string) => `arn:aws:iam::aws:policy/${name}`;

/** Two public subnets, the roles `<name>-cluster` and `<name>-node`, and a cluster with the self-managed add-ons. */
export async function createExistingCluster(aws: AwsSandbox, options: ExistingClusterOptions): Promise<EksStandIn> {
  const { name, version, nodes = 0, cniOnNodeRole = true } = options;
  const ec2 = (operation: string, input: object = {}) => aws.call("ec2", operation, input);
  const { VpcId } = (await ec2("CreateVpc", { CidrBlock: "10.9.0.0/16" })).Vpc;
  const { InternetGatewayId } = (await ec2("CreateInternetGateway")).InternetGateway;
  await ec2("AttachInternetGateway", { VpcId, InternetGatewayId });
  const RouteTableId = aws.state.routeTables.find(({ vpcId }) => vpcId === VpcId)!.id;
  await ec2("CreateRoute", { RouteTableId, DestinationCidrBlock: "0.0.0.0/0", GatewayId: InternetGatewayId });
  const subnetIds: string[] = [];
  for (const [index, zone] of ["a", "b"].entries()) {
    const input = { VpcId, CidrBlock: `10.9.${index}.0/24`, AvailabilityZone: aws.region + zone };
    const { SubnetId } = (await ec2("CreateSubnet", input)).Subnet;
    await ec2("ModifySubnetAttribute", { SubnetId, MapPublicIpOnLaunch: { Value: true } });
    subnetIds.push(SubnetId);
  }

  const role = async (RoleName: string, service: string, policies: string[]) => {
    const Statement = [
      { Effect: "Allow", Principal: { Service: `${service}.amazonaws.com` }, Action: "sts:AssumeRole" },
    ];
    const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    const { Role } = await aws.call("iam", "CreateRole", { RoleName, AssumeRolePolicyDocument });
    for (const policy of policies) await aws.call("iam", "AttachRolePolicy", { RoleName, PolicyArn: managed(policy) });
    return Role.Arn;
  };
  const roleArn = await role(`${name}-cluster`, "eks", ["AmazonEKSClusterPolicy"]);
  const nodePolicies = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"];
  const nodeRole = await role(`${name}-node`, "ec2", nodePolicies);

  const accessConfig = { authenticationMode: "API", bootstrapClusterCreatorAdminPermissions: true };
  await aws.call("eks", "CreateCluster", { name, version, roleArn, accessConfig, resourcesVpcConfig: { subnetIds } });
  const cluster = aws.cluster(name);
  await cluster.booted;
  if (options.oidcProvider) {
    const input = { Url: `https://${cluster.issuer}`, ClientIDList: ["sts.amazonaws.com"] };
    await aws.call("iam", "CreateOpenIDConnectProvider", input);
  }
  if (nodes > 0) {
    const scalingConfig = { minSize: nodes, maxSize: nodes, desiredSize: nodes };
    const input = { clusterName: name, nodegroupName: "existing", nodeRole, subnets: subnetIds, scalingConfig };
    await aws.call("eks", "CreateNodegroup", input);
    await waitFor("the existing nodes", () => cluster.nodeGroups.get("existing").status === "ACTIVE");
  }
  if (!cniOnNodeRole) {
    await aws.call("iam", "DetachRolePolicy", { RoleName: `${name}-node`, PolicyArn: managed("AmazonEKS_CNI_Policy") });
  }
  return cluster;
}
