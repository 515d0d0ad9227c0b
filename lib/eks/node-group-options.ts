import { NodeTaint } from "../util/node-labels";

/** In place of the launch template that a node group creates for itself. */
export class EksLaunchTemplate {
  /** Your own, at a numbered version. It then decides disks, metadata options, user data and security groups. */
  public static fromId(id: string, version: string): EksLaunchTemplate {
    return new EksLaunchTemplate({ id, version });
  }

  /** For a group that was created without one, as giving it one would replace it. */
  public static none(): EksLaunchTemplate {
    return new EksLaunchTemplate(undefined);
  }

  /** @internal */
  public readonly _reference?: { readonly id: string; readonly version: string };

  private constructor(reference: { id: string; version: string } | undefined) {
    this._reference = reference;
  }
}

/** A further encrypted gp3 disk on each node. It is deleted with its node, and user data must mount it. */
export interface EksNodeDisk {
  /** Such as "/dev/xvdc". */
  readonly deviceName: string;
  /**
   * Its size.
   * @default - that of the snapshot
   */
  readonly sizeGb?: number;
  /**
   * What it starts with, such as a cache of images.
   * @default - it starts empty
   */
  readonly snapshotId?: string;
}

/** The reserved capacity that nodes launch into: an `id` or a `resourceGroupArn`. */
export interface EksCapacityReservation {
  /**
   * One reservation.
   * @default - any in the resource group
   */
  readonly id?: string;
  /**
   * A resource group of reservations.
   * @default - only the one of `id`
   */
  readonly resourceGroupArn?: string;
  /**
   * `id` is a Capacity Block for ML. Changing this replaces the group.
   * @default false
   */
  readonly capacityBlock?: boolean;
}

/**
 * What `addNodeGroup` takes. A change that EKS cannot make in place creates a new group, and then removes the old one.
 */
export interface EksNodeGroupOptions {
  /**
   * A single type is changed in place, by a rolling update. Give Spot groups several of one size.
   * @default ["m7i.large"], or what your own launch template says
   */
  readonly instanceTypes?: string[];
  /**
   * The `nodes` checkpoint waits for this many Ready nodes. A lower `desiredSize` lowers the default too.
   * @default 2, or `maxSize` if that is lower
   */
  readonly minSize?: number;
  /**
   * How far an autoscaler may grow the group.
   * @default - `minSize` or `desiredSize`, whichever is higher, and at least 1
   */
  readonly maxSize?: number;
  /**
   * The size to start with. After that it is left to the autoscaler, and new bounds move it only as far as they must.
   * @default - `minSize`
   */
  readonly desiredSize?: number;
  /**
   * Use Spot instances. Changing it replaces the group.
   * @default false
   */
  readonly spot?: boolean;
  /**
   * As EKS spells it, such as "BOTTLEROCKET_ARM_64".
   * @default - Amazon Linux 2023, for the instance types' processor and accelerator
   */
  readonly amiType?: string;
  /**
   * The nodes' Kubernetes version, such as "1.35". It cannot be newer than the cluster's.
   * @default - the cluster's, so that nodes are upgraded after the control plane. A group on reserved capacity keeps the one that it has
   */
  readonly version?: string;
  /**
   * Pins the image's release. Changing it rolls the nodes. EKS would take the latest image along with any other change
   * that rolls them, so such a plan is refused.
   * @default - the latest image at the time of each creation or upgrade
   */
  readonly releaseVersion?: string;
  /**
   * An image of your own, built on the AL2023 or Bottlerocket that `amiType` names. A new ID rolls the nodes, and is the
   * only way to upgrade them. Giving or removing it replaces the group.
   * @default - EKS's image
   */
  readonly imageId?: string;
  /**
   * Kubernetes labels for each node.
   * @default - only `kube-lifecycle/node-group`, whose value is the group's ID
   */
  readonly labels?: Record<string, string>;
  /**
   * Kubernetes taints for each node. Some group must be left that can run CoreDNS.
   * @default - none
   */
  readonly taints?: NodeTaint[];
  /**
   * The disk that holds images and logs, of at least 20.
   * @default 50, on an encrypted gp3 volume
   */
  readonly diskSizeGb?: number;
  /**
   * The key that encrypts the disks. Its policy must let the role `AWSServiceRoleForAutoScaling` use it and create
   * grants, or no node starts.
   * @default - the account's default key for EBS
   */
  readonly diskKmsKeyArn?: string;
  /**
   * Disks beside the image's own.
   * @default - none
   */
  readonly extraDisks?: EksNodeDisk[];
  /**
   * For AL2023, the `spec` of a NodeConfig, such as `{ kubelet: { config: { maxPods: 58 } } }`. `userData` must then be
   * a script.
   * @default - none
   */
  readonly nodeConfig?: Record<string, unknown>;
  /**
   * Give each network card an Elastic Fabric Adapter, and put the nodes close together. It needs one instance type and
   * one subnet. Changing it replaces the group.
   * @default false
   */
  readonly efa?: boolean;
  /**
   * Launch into reserved capacity. It needs one instance type, and subnets in the reservation's zone. A roll needs
   * room, so the group is upgraded only when you give it a `version`. In a Capacity Block it must be at size zero for
   * that.
   * @default - any open reservation that fits is used
   */
  readonly capacityReservation?: EksCapacityReservation;
  /**
   * Have EKS replace nodes that stay unhealthy. The add-on `eks-node-monitoring-agent` lets it see more faults.
   * @default - left as it is, which is off for a new group
   */
  readonly nodeRepair?: boolean;
  /**
   * IMDSv2 is always required. 2 lets pods reach it, and so use the node's role.
   * @default 1
   */
  readonly metadataHopLimit?: number;
  /**
   * A script or a MIME multipart document for Amazon Linux, TOML for Bottlerocket. EKS merges it with its own.
   * @default - none
   */
  readonly userData?: string;
  /**
   * Added to the security groups that every node has.
   * @default - only the cluster's security group
   */
  readonly securityGroupIds?: string[];
  /**
   * For instances, volumes and interfaces. A change rolls the nodes, so the cluster's `tags` join them only with `propagateTags`.
   * @default - only `Name`
   */
  readonly instanceTags?: Record<string, string>;
  /**
   * Your own template, or none. Changing to another replaces the group.
   * @default - one of the group's own
   */
  readonly launchTemplate?: EksLaunchTemplate;
  /**
   * Where the nodes go. Changing them replaces the group.
   * @default - the cluster's node subnets
   */
  readonly subnetIds?: string[];
  /**
   * The nodes' IAM role. Changing it replaces the group.
   * @default - the cluster's node role
   */
  readonly nodeRoleArn?: string;
  /**
   * How many nodes an update may take down at once.
   * @default 1
   */
  readonly maxUnavailable?: number;
  /**
   * The name in EKS. A change that replaces the group then needs a new name too, as both exist for a while.
   * @default - the ID, and a hash of the settings that EKS cannot change
   */
  readonly name?: string;
}
