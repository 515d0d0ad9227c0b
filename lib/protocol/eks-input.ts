/** The inputs of the program's EKS commands. The rules of ./input.ts hold here too. */

export interface AssumeRoleInput {
  readonly roleArn: string;
  readonly sessionName?: string;
  readonly externalId?: string;
  readonly sourceIdentity?: string;
  readonly tags?: Record<string, string>;
}

/** How to call AWS as the provider does. What is absent comes from the environment. */
export interface AwsCliInput {
  readonly region: string;
  readonly profile?: string;
  /** Assumed one after the other. */
  readonly assumeRoles?: AssumeRoleInput[];
  /** Where the CLI is, if not `aws` on the PATH. */
  readonly command?: string;
  /** Such as `AWS_CONFIG_FILE`. Never a secret: this is kept in state. */
  readonly env?: Record<string, string>;
}

/**
 * `eks-sweep`: runs on destroy, after the cluster has gone and before its network goes, and deletes the detached network
 * interfaces and the security groups that the cluster left in its VPC. It needs no connection to Kubernetes.
 *
 * In the library's own VPC it also deletes GuardDuty's endpoint and security group.
 *
 * While the cluster stands, it deletes only detached interfaces whose node has been terminated.
 */
export interface EksSweepInput {
  readonly version: 1;
  /** The cluster's construct path. */
  readonly cluster: string;
  readonly timeoutSeconds: number;
  readonly clusterName: string;
  readonly vpcId: string;
  /** Set when the VPC is the user's. In the library's own, its empty route tables are named. */
  readonly subnetIds?: unknown;
  readonly aws: AwsCliInput;
}

/** Followed by the deployment's ID, this is the description of the library's roles and rules, and ends its key's. */
export const DEPLOYMENT_DESCRIPTION = "kube-lifecycle deployment ";

/** The tag that holds the deployment's ID on the library's VPC, gateway and addresses. */
export const DEPLOYMENT_TAG = "kube-lifecycle/deployment";

/** Names a service account's IAM role. */
export const ROLE_ANNOTATION = "eks.amazonaws.com/role-arn";

/**
 * `eks-strays`: runs on destroy, after all that has its ID and is in state has gone. It names what still has that ID,
 * each with the command that deletes it. It needs no connection to Kubernetes.
 */
export interface EksLeftOversInput {
  readonly version: 1;
  /** The cluster's construct path. */
  readonly cluster: string;
  readonly timeoutSeconds: number;
  /** The step's own, a UUID. The name of a queue or a template holds its first 13 characters. */
  readonly id: string;
  readonly aws: AwsCliInput;
}

/** `eks-log-retention`: sets the retention of a log group that was there before Terraform, and so is not in state. */
export interface EksLogRetentionInput {
  readonly version: 1;
  /** The cluster's construct path. */
  readonly cluster: string;
  readonly timeoutSeconds: number;
  /** The group that EKS writes to. */
  readonly logGroupName: string;
  /** The group in state. If it is the same one, there is nothing to do. */
  readonly managedName: string;
  /** 0 keeps logs for ever. */
  readonly retentionDays: number;
  readonly aws: AwsCliInput;
}
