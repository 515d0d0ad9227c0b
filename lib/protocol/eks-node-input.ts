/** The inputs of the commands that look after EKS's nodes. The rules of ./input.ts hold here too. */
import type { AwsCliInput } from "./eks-input";
import type { BaseInput, MarkerInput } from "./input";

/** `aws-node-restore` undoes what the commands below did. */
export interface AwsNodeOwnerInput extends BaseInput {
  /** Tells this deployment from another that reaches the same cluster. Only one may give the account a role. */
  readonly owner?: string;
}

/**
 * `aws-node-record`: notes the role that `kube-system/aws-node` had before ours.
 * `aws-node-roll`: replaces the pods that do not have ours yet.
 *
 * `aws-node-save` takes only a `BaseInput`, and copies the account: on deploy, and just before Terraform deletes it.
 */
export interface AwsNodeInput extends AwsNodeOwnerInput {
  readonly roleArn: string;
  /** Our own vpc-cni add-on writes the annotation. */
  readonly addon?: boolean;
}

/** In `KUBE_LIFECYCLE_DECLARED` for `aws-node-restore`. */
export interface AwsNodeDeclared {
  /** The cluster outlives this stack, and its node role was created without the CNI policy. */
  readonly nodeRoleLacksRights?: boolean;
}

/** `eks-pod-identity`: waits until new pods of a service account get the credentials of its association. */
export interface PodIdentityInput extends BaseInput {
  readonly namespace: string;
  readonly serviceAccountName: string;
}

/** On every node of a group that the library manages. Its value is the group's ID. */
export const NODE_GROUP_LABEL = "kube-lifecycle/node-group";

/** On every node of a self-managed group. Its value is the group's name in a hand-over. */
export const SELF_MANAGED_LABEL = "kube-lifecycle/self-managed";

/** `eks-refresh`: drains each node that an instance refresh is about to terminate, until none has an old template. */
export interface RefreshInput extends BaseInput {
  readonly autoScalingGroupName: string;
  /** The lifecycle hook that holds an instance meanwhile. */
  readonly hookName: string;
  readonly templateVersion: string;
  readonly aws: AwsCliInput;
}

/** `eks-hand-over`: runs just before a node group is deleted, and holds it until other nodes can take its pods. */
export interface HandOverInput extends BaseInput {
  readonly id: string;
  /** The group's name in EKS. */
  readonly name: string;
  readonly marker: MarkerInput;
  /** Set when it is a Fargate profile that leaves, whose pods EKS deletes with it. */
  readonly fargate?: { readonly clusterName: string; readonly aws: AwsCliInput };
}

/** In `KUBE_LIFECYCLE_DECLARED`: the groups of today's configuration. */
export interface HandOverDeclared {
  readonly groups: { readonly id: string; readonly name: string; readonly minimum: number }[];
  readonly profiles?: { readonly id: string; readonly name: string }[];
  /** Auto Mode launches nodes once pods need them. */
  readonly autoMode?: boolean;
}
