/** The inputs of the program's EKS commands. The rules of ./input.ts hold here too. */
import type { BaseInput } from "./input";

/** The bundle of the AWS SDK, which only a command that calls AWS loads. */
export const AWS_SDK_FILE = "aws-sdk.cjs";

export interface RoleSessionInput {
  readonly roleArn?: string;
  readonly sessionName?: string;
  readonly policy?: string;
  readonly policyArns?: string[];
}

interface AssumeRoleInput extends RoleSessionInput {
  readonly roleArn: string;
  readonly externalId?: string;
  readonly sourceIdentity?: string;
  readonly tags?: Record<string, string>;
  readonly transitiveTagKeys?: string[];
}

/** Where a secret setting of the AWS provider is: in a Terraform variable, or else in the stack's own provider block. */
export interface ProviderSecret {
  /** Its path in the block. */
  readonly setting: string;
  readonly alias?: string;
  readonly variable?: string;
}

/** How to call AWS as the provider does. What is absent comes from the environment. */
export interface AwsInput {
  readonly region: string;
  readonly stsRegion?: string;
  readonly profile?: string;
  /** Under `AWS_CONFIG_FILE` and `AWS_SHARED_CREDENTIALS_FILE`. */
  readonly sharedFiles?: Record<string, string[]>;
  readonly webIdentity?: RoleSessionInput & { readonly tokenFile?: string };
  /** Assumed one after the other. */
  readonly assumeRoles?: AssumeRoleInput[];
  /** Further settings, by the variables that mean the same, such as `HTTPS_PROXY`. This is kept in state. */
  readonly env?: Record<string, string>;
  /** The same for settings that must not be. */
  readonly secrets?: Record<string, ProviderSecret>;
}

/** For a command that needs no connection to Kubernetes. */
interface AwsCommandInput extends Pick<BaseInput, "version" | "cluster" | "timeoutSeconds"> {
  readonly aws: AwsInput;
}

/** `eks-token`: the credential plugin of the providers and of the other commands. */
export interface EksTokenInput extends AwsCommandInput {
  readonly clusterName: string;
}

/**
 * `eks-addon-versions`: a data source, like `look`. It gives the version of each add-on that is installed, by name, and
 * nothing for a cluster that is not there. The AWS provider's own data source fails then.
 */
export type EksAddonVersionsInput = EksTokenInput;

/** In that result, the key of the cluster's own version. */
export const CLUSTER_VERSION = "/cluster";

/** What `eks-pod-identity` needs while the account's namespace does not exist. */
export interface TrialAssociationInput {
  readonly clusterName: string;
  readonly roleArn: string;
  readonly aws?: AwsInput;
}

/**
 * `eks-sweep`: runs on destroy, after the cluster has gone and before its network goes, and deletes the detached network
 * interfaces and the security groups that the cluster left in its VPC.
 *
 * In the library's own VPC it also deletes GuardDuty's endpoint and security group.
 *
 * While the cluster stands, it deletes only detached interfaces whose node has been terminated.
 */
export interface EksSweepInput extends AwsCommandInput {
  readonly clusterName: string;
  readonly vpcId: string;
  /** Set when the VPC is the user's. In the library's own, its empty route tables are named. */
  readonly subnetIds?: unknown;
}

/** Followed by the deployment's ID, this is the description of the library's roles and rules, and ends its key's. */
export const DEPLOYMENT_DESCRIPTION = "kube-lifecycle deployment ";

/** The tag that holds the deployment's ID on the library's VPC, gateway and addresses. */
export const DEPLOYMENT_TAG = "kube-lifecycle/deployment";

/** Names a service account's IAM role. */
export const ROLE_ANNOTATION = "eks.amazonaws.com/role-arn";

/**
 * `eks-strays`: runs on destroy, after all that has its ID and is in state has gone. It names what still has that ID,
 * each with the command that deletes it.
 */
export interface EksLeftOversInput extends AwsCommandInput {
  /** The step's own, a UUID. The name of a queue or a template holds its first 13 characters. */
  readonly id: string;
}

/** `eks-log-retention`: sets the retention of a log group that was there before Terraform, and so is not in state. */
export interface EksLogRetentionInput extends AwsCommandInput {
  /** The group that EKS writes to. */
  readonly logGroupName: string;
  /** The group in state. If it is the same one, there is nothing to do. */
  readonly managedName: string;
  /** 0 keeps logs for ever. */
  readonly retentionDays: number;
}
