import { TerraformProvider } from "cdktf";
import { ClusterOptions, ExistingClusterOptions } from "../model/cluster-options";
import { EksExistingNetwork, EksNetworkOptions } from "./network-plan";
import { EksIdentityType } from "./types";

/** How the VPC CNI's service account, `kube-system/aws-node`, gets an IAM role of its own. */
export enum AwsNodeMode {
  /** Adopt it with an import block, and annotate it. Terraform must know the connection when it plans. */
  IMPORT = "import",
  /** Annotate it without adopting it. */
  ANNOTATE = "annotate",
  /** Leave it as it is. The node roles created here then carry the CNI policy. */
  UNMANAGED = "unmanaged",
}

/** The control plane's logs, by component. */
export enum EksLogType {
  API = "api",
  AUDIT = "audit",
  AUTHENTICATOR = "authenticator",
  CONTROLLER_MANAGER = "controllerManager",
  SCHEDULER = "scheduler",
}

/** What a new and an existing EKS cluster both take. */
export interface EksClusterOptions extends ClusterOptions {
  /** The cluster's name in EKS. Changing it replaces a cluster that was created here. */
  readonly name: string;
  /**
   * A `bootstrapStack` needs a provider with the same alias.
   * @default - the stack's AWS provider that has no alias
   */
  readonly provider?: TerraformProvider;
  /**
   * For every AWS resource that is created here.
   * @default - none
   */
  readonly tags?: Record<string, string>;
  /**
   * How the VPC CNI's service account gets its IAM role.
   * @default - IMPORT on an existing cluster or with a `bootstrapStack`, else ANNOTATE. With `orderingOnly`, ANNOTATE on a
   * new cluster and UNMANAGED on an existing one.
   */
  readonly awsNode?: AwsNodeMode;
  /**
   * Turn off to run another CNI. A new cluster then needs `bootstrapSelfManagedAddons: false`.
   * @default true
   */
  readonly vpcCni?: boolean;
  /**
   * For workloads and add-ons. aws-node always uses IRSA.
   * @default EksIdentityType.IRSA
   */
  readonly identityType?: EksIdentityType;
  /**
   * For node groups that name no role.
   * @default - a role is created
   */
  readonly nodeRoleArn?: string;
}

/** Changing `name`, `serviceCidr`, `clusterRoleArn` or the VPC replaces the cluster. */
export interface EksClusterProps extends EksClusterOptions {
  /** The Kubernetes version, such as "1.35". EKS upgrades by one minor version at a time. */
  readonly version: string;
  /**
   * The VPC to create.
   * @default - a VPC of 10.0.0.0/16 over three zones, unless `existingNetwork` is given
   */
  readonly network?: EksNetworkOptions;
  /**
   * Your own VPC and subnets, in place of `network`.
   * @default - a VPC is created
   */
  readonly existingNetwork?: EksExistingNetwork;
  /**
   * Changing it replaces the cluster.
   * @default - EKS picks 10.100.0.0/16 or 172.20.0.0/16
   */
  readonly serviceCidr?: string;
  /**
   * Changing it replaces the cluster.
   * @default - a role is created
   */
  readonly clusterRoleArn?: string;
  /**
   * Let a deploy replace the cluster under the same name, which loses everything in it. Set it for that one deploy.
   * @default false - such a plan is refused
   */
  readonly allowReplacement?: boolean;
  /**
   * The IAM roles and users that administer Kubernetes: name all that plan or apply. The ARNs must be known at plan
   * time. For a role created in the same deploy, use `grantAccess`.
   * @default - whoever runs Terraform, which shows as a change when someone else does
   */
  readonly administrators?: string[];
  /**
   * Also honour the `aws-auth` ConfigMap. EKS can turn this off later, but never on again.
   * @default false - access entries alone
   */
  readonly awsAuthConfigMap?: boolean;
  /**
   * For a cluster that was created with this flag. `administrators` must then leave out its creator, and has no default.
   * A plan that would change it is refused.
   * @default false
   */
  readonly bootstrapClusterCreatorAdminPermissions?: boolean;
  /**
   * Whether EKS installs unmanaged copies of the VPC CNI, kube-proxy and CoreDNS, and with them `aws-node`. No other
   * option changes it, and a plan that would change it is refused.
   * @default true
   */
  readonly bootstrapSelfManagedAddons?: boolean;
  /**
   * Managed add-ons to install unless `addAddon` configures them.
   * @default ["kube-proxy", "coredns"]
   */
  readonly defaultAddons?: string[];
  /**
   * Nodes also come from elsewhere, such as Fargate or your own Auto Scaling group in the `nodes` stage.
   * @default false - a node group must be able to run CoreDNS
   */
  readonly externalNodes?: boolean;
  /**
   * The private endpoint is always on.
   * @default true
   */
  readonly publicEndpoint?: boolean;
  /**
   * Who may reach the public endpoint.
   * @default ["0.0.0.0/0"]
   */
  readonly publicAccessCidrs?: string[];
  /**
   * Who may reach the private endpoint, such as a VPN or the subnet of your runners.
   * @default - only the nodes
   */
  readonly privateAccessCidrs?: string[];
  /**
   * The key that encrypts Secrets. A plan that would change or remove a cluster's key is refused.
   * @default - see `createKmsKey`
   */
  readonly kmsKeyArn?: string;
  /**
   * Without a key, EKS encrypts with one that AWS owns.
   * @default - true unless `kmsKeyArn` is given
   */
  readonly createKmsKey?: boolean;
  /**
   * Control-plane logs to send to CloudWatch. Emptying the list deletes the log group, with the logs in it.
   * @default - API, AUDIT and AUTHENTICATOR
   */
  readonly logTypes?: EksLogType[];
  /**
   * One of CloudWatch's periods, or 0 to keep logs for ever.
   * @default 90
   */
  readonly logRetentionDays?: number;
  /**
   * When standard support for the version ends, pay for extended support. Otherwise EKS upgrades the cluster itself.
   * @default true
   */
  readonly extendedSupport?: boolean;
}

/** What `ExistingEksCluster` takes. `name` finds the cluster. */
export interface ExistingEksClusterProps extends EksClusterOptions, ExistingClusterOptions {
  /**
   * For node groups that name none.
   * @default - the control plane's subnets
   */
  readonly nodeSubnetIds?: string[];
  /**
   * IRSA needs an IAM OIDC provider, and IAM allows one for each cluster.
   * @default false - the cluster's is looked up, and the plan fails if it has none
   */
  readonly createOidcProvider?: boolean;
  /**
   * The cluster has the Pod Identity agent already.
   * @default false - the first use of Pod Identity installs it
   */
  readonly hasPodIdentityAgent?: boolean;
}
