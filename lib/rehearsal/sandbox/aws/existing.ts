import { waitFor } from "../support/wait";
import { AUTO_MODE_POLICIES } from "./eks/auto-mode";
import type { EksStandIn } from "./eks/cluster";
import type { AwsState } from "./state";

export interface ExistingClusterOptions {
  readonly name: string;
  readonly version?: string;
  /** The sandbox's by default. */
  readonly region?: string;
  /** The size of its node group, `existing`. None by default. */
  readonly nodes?: number;
  /** True by default, as on a cluster where aws-node has no role of its own. False detaches it once the nodes are up. */
  readonly cniOnNodeRole?: boolean;
  /** Whether the account has an OIDC provider for it. False by default. */
  readonly oidcProvider?: boolean;
  /** Its node role then has the CNI's permissions for IPv6 too. */
  readonly ipv6?: boolean;
  /** On Auto Mode alone, with no built-in pool. */
  readonly autoMode?: boolean;
  /** "API" by default. */
  readonly authenticationMode?: string;
}

/** The account, as whoever makes the cluster sees it. */
interface Deployer {
  readonly region: string;
  readonly state: AwsState;
  call(service: string, operation: string, input?: object, region?: string): Promise<any>;
  cluster(name: string): EksStandIn;
}

const managed = (name: string) => `arn:aws:iam::aws:policy/${name}`;

/** Two public subnets, the roles `<name>-cluster` and `<name>-node`, and a cluster with the self-managed add-ons. */
export async function createExistingCluster(aws: Deployer, options: ExistingClusterOptions): Promise<EksStandIn> {
  const {
    name,
    version,
    region = aws.region,
    nodes = 0,
    cniOnNodeRole = true,
    ipv6 = false,
    autoMode,
    authenticationMode = "API",
  } = options;
  const ec2 = (operation: string, input: object = {}) => aws.call("ec2", operation, input, region);
  const { Vpc } = await ec2("CreateVpc", { CidrBlock: "10.9.0.0/16", AmazonProvidedIpv6CidrBlock: ipv6 });
  const { VpcId } = Vpc;
  const { InternetGatewayId } = (await ec2("CreateInternetGateway")).InternetGateway;
  await ec2("AttachInternetGateway", { VpcId, InternetGatewayId });
  const RouteTableId = aws.state.routeTables.find(({ vpcId }) => vpcId === VpcId)!.id;
  await ec2("CreateRoute", { RouteTableId, DestinationCidrBlock: "0.0.0.0/0", GatewayId: InternetGatewayId });
  if (ipv6) await ec2("CreateRoute", { RouteTableId, DestinationIpv6CidrBlock: "::/0", GatewayId: InternetGatewayId });
  const subnetIds: string[] = [];
  for (const [index, zone] of ["a", "b"].entries()) {
    const input = { VpcId, CidrBlock: `10.9.${index}.0/24`, AvailabilityZone: region + zone };
    const Ipv6CidrBlock = ipv6
      ? Vpc.Ipv6CidrBlockAssociationSet[0].Ipv6CidrBlock.replace("00::/56", `0${index}::/64`)
      : undefined;
    const { SubnetId } = (await ec2("CreateSubnet", { ...input, Ipv6CidrBlock })).Subnet;
    if (ipv6) await ec2("ModifySubnetAttribute", { SubnetId, AssignIpv6AddressOnCreation: { Value: true } });
    await ec2("ModifySubnetAttribute", { SubnetId, MapPublicIpOnLaunch: { Value: true } });
    subnetIds.push(SubnetId);
  }

  const role = async (RoleName: string, service: string, policies: string[]) => {
    const Statement = [
      {
        Effect: "Allow",
        Principal: { Service: `${service}.amazonaws.com` },
        Action: ["sts:AssumeRole", "sts:TagSession"],
      },
    ];
    const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    const { Role } = await aws.call("iam", "CreateRole", { RoleName, AssumeRolePolicyDocument });
    for (const policy of policies) await aws.call("iam", "AttachRolePolicy", { RoleName, PolicyArn: managed(policy) });
    return Role.Arn;
  };
  const roleArn = await role(`${name}-cluster`, "eks", [
    "AmazonEKSClusterPolicy",
    ...(autoMode ? AUTO_MODE_POLICIES : []),
  ]);
  const nodePolicies = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"];
  const nodeRole = await role(`${name}-node`, "ec2", nodePolicies);

  if (ipv6) {
    const Statement = [{ Effect: "Allow", Action: "ec2:AssignIpv6Addresses", Resource: "*" }];
    const PolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    await aws.call("iam", "PutRolePolicy", { RoleName: `${name}-node`, PolicyName: "ipv6", PolicyDocument });
  }

  const on = { enabled: true };
  await aws.call(
    "eks",
    "CreateCluster",
    {
      name,
      version,
      roleArn,
      resourcesVpcConfig: { subnetIds },
      accessConfig: { authenticationMode, bootstrapClusterCreatorAdminPermissions: true },
      kubernetesNetworkConfig: { ipFamily: ipv6 ? "ipv6" : "ipv4", elasticLoadBalancing: autoMode ? on : undefined },
      ...(autoMode && { computeConfig: on, storageConfig: { blockStorage: on }, bootstrapSelfManagedAddons: false }),
    },
    region,
  );
  const cluster = aws.cluster(name);
  await cluster.booted;
  if (options.oidcProvider) {
    const input = { Url: `https://${cluster.issuer}`, ClientIDList: ["sts.amazonaws.com"] };
    await aws.call("iam", "CreateOpenIDConnectProvider", input);
  }
  if (nodes > 0) {
    const scalingConfig = { minSize: nodes, maxSize: nodes, desiredSize: nodes };
    const input = { clusterName: name, nodegroupName: "existing", nodeRole, subnets: subnetIds, scalingConfig };
    await aws.call("eks", "CreateNodegroup", { ...input, instanceTypes: ["r7i.48xlarge"] }, region);
    await waitFor("the existing nodes", () => cluster.nodeGroups.get("existing").status === "ACTIVE");
  }
  if (!cniOnNodeRole) {
    await aws.call("iam", "DetachRolePolicy", { RoleName: `${name}-node`, PolicyArn: managed("AmazonEKS_CNI_Policy") });
  }
  return cluster;
}
