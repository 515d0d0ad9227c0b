// Nothing here may import an AWS binding: the controllers use these types, also in apps for other clouds.
import { TerraformProvider } from "cdktf";
import { Construct, IConstruct } from "constructs";
import { ICluster } from "../chain/cluster";
import { IWorkloadIdentity, WorkloadIdentityOptions } from "../common/cloud";

export interface PolicyStatement {
  readonly actions: string[];
  readonly resources: string[];
  /**
   * As in IAM's JSON: `{ StringEquals: { "aws:RequestedRegion": ["eu-west-1"] } }`.
   * @default - none
   */
  readonly conditions?: Record<string, Record<string, string[]>>;
  /** @default false - the actions are allowed */
  readonly deny?: boolean;
}

export interface EksRights {
  /** @default - no inline policy */
  readonly statements?: PolicyStatement[];
  /**
   * AWS-managed policies, with their path, such as "service-role/AmazonEBSCSIDriverPolicy".
   * @default - none
   */
  readonly managedPolicyNames?: string[];
  /**
   * Your own policies: any name that stays the same, to the policy's ARN.
   * @default - none
   */
  readonly policyArns?: Record<string, string>;
}

export enum EksIdentityType {
  /** IAM roles for service accounts: the cluster's OIDC provider, and an annotation on the account. */
  IRSA = "irsa",
  /** EKS Pod Identity: an association, and an agent that the cluster then installs. Linux EC2 nodes only. */
  POD_IDENTITY = "pod-identity",
}

export interface EksWorkloadIdentityOptions extends WorkloadIdentityOptions, EksRights {
  /** @default - the cluster's `identityType` */
  readonly type?: EksIdentityType;
}

export interface IEksWorkloadIdentity extends IWorkloadIdentity {
  readonly roleArn: string;
  readonly roleName: string;
}

export interface EksAddonIdentity extends EksRights {
  readonly serviceAccountName: string;
  /** @default "kube-system" */
  readonly namespace?: string;
  /** @default - the cluster's `identityType` */
  readonly type?: EksIdentityType;
}

export interface EksAddonOptions {
  /** @default - EKS's default for the cluster's Kubernetes version, so that it follows upgrades */
  readonly version?: string;
  /**
   * Values for the add-on's configuration schema.
   * @default - none
   */
  readonly configuration?: Record<string, unknown>;
  /**
   * Rights for its service account. Those given for the EBS or EFS driver are added to the driver's own.
   * @default - the EBS and EFS drivers get their managed policy, and other add-ons no role
   */
  readonly identity?: EksAddonIdentity;
  /**
   * Install it in `plugins`. Only an add-on with no Deployment becomes active there.
   * @default - true for vpc-cni, kube-proxy and eks-pod-identity-agent; any other goes to `controllers`
   */
  readonly beforeNodes?: boolean;
  /**
   * Leave its pods running when the add-on is removed.
   * @default - true for vpc-cni, kube-proxy and coredns, which a cluster cannot do without
   */
  readonly preserve?: boolean;
  /** @default - with the cluster's node groups */
  readonly scope?: Construct;
}

export interface IEksAddon extends IConstruct {
  readonly addonName: string;
}

export interface EksNodeRoleOptions extends EksRights {
  /** @default - with the cluster's node groups */
  readonly scope?: Construct;
}

export interface IEksNodeRole extends IConstruct {
  readonly roleArn: string;
  readonly roleName: string;
}

/** An EKS cluster, created here or existing. Its strings may be tokens. */
export interface IEksCluster extends ICluster {
  readonly clusterName: string;
  readonly clusterArn: string;
  readonly version: string;
  /** The API server's own URL, whatever the overrides. */
  readonly endpoint: string;
  readonly region: string;
  readonly partition: string;
  /** "amazonaws.com", or the partition's own. */
  readonly dnsSuffix: string;
  readonly accountId: string;
  readonly vpcId: string;
  /** Where nodes go. On an existing cluster the list itself may be a token. */
  readonly nodeSubnetIds: string[];
  readonly clusterSecurityGroupId: string;
  /** False when the cluster was told to run without the VPC CNI, to make room for another. */
  readonly vpcCni: boolean;
  /** The `provider` for further AWS resources. Undefined stands for the stack's default. */
  readonly awsProvider?: TerraformProvider;
  /** The `tags` for further AWS resources. */
  readonly tags?: Record<string, string>;

  /** Gives a service account an IAM role, in `plugins`: before the nodes come, and until they have gone. */
  addWorkloadIdentity(id: string, options: EksWorkloadIdentityOptions): IEksWorkloadIdentity;
  /** Installs a managed add-on in its stage. It takes the place of a default add-on of that name. */
  addAddon(name: string, options?: EksAddonOptions): IEksAddon;
  /** A role, with its access entry, for nodes that something else launches, such as Karpenter. */
  addNodeRole(id: string, options?: EksNodeRoleOptions): IEksNodeRole;
}
