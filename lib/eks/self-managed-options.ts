import { NodeTaint } from "../util/node-labels";
import { EksNodeDisk } from "./node-group-options";
import { EksRights } from "./types";

/**
 * What `addSelfManagedNodeGroup` takes. The permissions are added to those that every node needs. A change to anything
 * but sizes, subnets and permissions replaces the nodes, new ones first.
 */
export interface EksSelfManagedNodeGroupOptions extends EksRights {
  /**
   * The type of every node.
   * @default "m7i.large"
   */
  readonly instanceType?: string;
  /**
   * The `nodes` checkpoint waits for this many Ready nodes. The group starts with them, and is then left to an autoscaler.
   * @default 2, or `maxSize` if that is lower
   */
  readonly minSize?: number;
  /**
   * How far an autoscaler may grow the group.
   * @default - `minSize`, and at least 1
   */
  readonly maxSize?: number;
  /**
   * An AL2023 or Bottlerocket type as EKS spells it, such as "BOTTLEROCKET_ARM_64".
   * @default - Amazon Linux 2023, for the instance type's processor and accelerator
   */
  readonly amiType?: string;
  /**
   * An image that is built on `amiType`.
   * @default - EKS's latest at the time when the group is created, or its type or the cluster's version changes
   */
  readonly imageId?: string;
  /**
   * Kubernetes labels for each node.
   * @default - only the library's own
   */
  readonly labels?: Record<string, string>;
  /**
   * Kubernetes taints for each node.
   * @default - none
   */
  readonly taints?: NodeTaint[];
  /**
   * The disk that holds images and logs, of at least 20.
   * @default 50, on an encrypted gp3 volume
   */
  readonly diskSizeGb?: number;
  /**
   * Disks beside the image's own.
   * @default - none
   */
  readonly extraDisks?: EksNodeDisk[];
  /**
   * For AL2023, the `spec` of a NodeConfig, such as `{ kubelet: { config: { maxPods: 58 } } }`.
   * @default - none
   */
  readonly nodeConfig?: Record<string, unknown>;
  /**
   * A script for AL2023. For Bottlerocket, TOML that follows the library's `[settings.kubernetes]` table.
   * @default - none
   */
  readonly userData?: string;
  /**
   * Added to the security groups that every node has.
   * @default - none
   */
  readonly securityGroupIds?: string[];
  /**
   * Where new nodes go.
   * @default - the cluster's node subnets
   */
  readonly subnetIds?: string[];
  /**
   * For instances, volumes and interfaces.
   * @default - `Name`, and the cluster's `tags` with `propagateTags`
   */
  readonly instanceTags?: Record<string, string>;
}
