import { IConstruct } from "constructs";
import { checkInteger, checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { checkNodeLabels, checkTaints, NodeTaint } from "../util/node-labels";
import { checkVersion } from "./machine";
import { checkSubnetIds } from "./network-plan";

/** In place of the launch template that a node group creates for itself. */
export class EksLaunchTemplate {
  /** Your own. It then decides disks, metadata options, user data and security groups. */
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
   * The size to start with. After that it is left to the autoscaler.
   * @default - `minSize`
   */
  readonly desiredSize?: number;
  /**
   * Set the size to `desiredSize` on every deploy. EKS refuses bounds that exclude the present size, so turn this on
   * for the deploy that moves them past it.
   * @default - only when `minSize` equals `maxSize`
   */
  readonly enforceDesiredSize?: boolean;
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
   * @default - the cluster's, so that nodes are upgraded after the control plane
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
   * Launch into reserved capacity. It needs one instance type, and subnets in the reservation's zone.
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
   * MIME multipart for Amazon Linux, TOML for Bottlerocket. EKS merges it with its own.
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

export interface Sizes {
  readonly minSize: number;
  readonly maxSize: number;
  readonly desiredSize: number;
}

const TEMPLATE_PROPS = [
  "diskKmsKeyArn",
  "metadataHopLimit",
  "userData",
  "securityGroupIds",
  "instanceTags",
  "imageId",
  "extraDisks",
  "nodeConfig",
  "efa",
  "capacityReservation",
] as const;
const NAME_RULE = "letters, digits, hyphens and underscores, starting with a letter or digit";
const RESERVED_LABEL = /^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com|node-role\.kubernetes\.io|kube-lifecycle)\//;

export function checkRoleArn(scope: IConstruct, prop: string, arn: string | undefined): void {
  checkPattern(
    scope,
    prop,
    arn,
    /^arn:[\w-]+:iam::\d{12}:role\/.+$/,
    'an ARN like "arn:aws:iam::111122223333:role/name"',
  );
}

export function sizesOf(scope: IConstruct, options: EksNodeGroupOptions): Sizes {
  const { maxSize: max, desiredSize: desired } = options;
  checkInteger(scope, "minSize", options.minSize, 0);
  checkInteger(scope, "maxSize", max, 1);
  checkInteger(scope, "desiredSize", desired, 0);
  const minSize = options.minSize ?? Math.min(2, ...[max, desired].filter(isKnown));
  const desiredSize = desired ?? minSize;
  const maxSize = max ?? (isKnown(desiredSize) ? Math.max(...[minSize, desiredSize, 1].filter(isKnown)) : desiredSize);
  const ascending = Object.entries({ minSize, desiredSize, maxSize }).filter(([, size]) => isKnown(size));
  for (const [index, [name, size]] of ascending.entries()) {
    const below = ascending.slice(index + 1).findLast(([, later]) => later < size);
    if (below)
      fail(scope, `${name} (${size}) is above ${below[0]} (${below[1]}).`, "Keep minSize ≤ desiredSize ≤ maxSize.");
  }
  return { minSize, maxSize, desiredSize };
}

/** It leaves room for a hash in the name. */
export function checkGroupId(scope: IConstruct, what: string, id: string): void {
  requireKnown(scope, what, id);
  checkPattern(
    scope,
    what,
    id,
    /^[A-Za-z0-9]([-\w]{0,52}[A-Za-z0-9])?$/,
    `at most 54 ${NAME_RULE} and ending with one`,
  );
}

export function checkNodeGroup(scope: IConstruct, id: string, options: EksNodeGroupOptions): void {
  checkGroupId(scope, "The node group's ID", id);
  for (const prop of ["name", "spot", "enforceDesiredSize", "efa", "extraDisks"] as const)
    requireKnown(scope, prop, options[prop]);
  checkPattern(scope, "name", options.name, /^[A-Za-z0-9][-\w]{0,62}$/, `at most 63 ${NAME_RULE}`);
  if (options.instanceTypes?.length === 0)
    fail(scope, "instanceTypes is empty.", "Name at least one, or leave it out.");
  checkVersion(scope, options.version);
  checkInteger(scope, "diskSizeGb", options.diskSizeGb, 20, 65_536);
  checkInteger(scope, "metadataHopLimit", options.metadataHopLimit, 1, 64);
  checkInteger(scope, "maxUnavailable", options.maxUnavailable, 1, 100);
  checkSubnetIds(scope, "subnetIds", options.subnetIds, 1);
  checkRoleArn(scope, "nodeRoleArn", options.nodeRoleArn);
  checkTemplate(scope, options);
  checkNodeLabels(scope, options.labels, RESERVED_LABEL);
  checkTaints(scope, options.taints);
}

function checkTemplate(scope: IConstruct, options: EksNodeGroupOptions): void {
  const own = options.launchTemplate?._reference;
  if (options.amiType === "CUSTOM" && !own) {
    fail(
      scope,
      'amiType is "CUSTOM", but nothing names the image.',
      "Give imageId, with the amiType that it is built on, or a launchTemplate of your own.",
    );
  }
  const props = options.launchTemplate ? [...TEMPLATE_PROPS, ...(own ? (["diskSizeGb"] as const) : [])] : [];
  const idle = props.find((prop) => options[prop] !== undefined);
  if (idle) {
    fail(
      scope,
      `${idle} belongs in the group's own launch template, which launchTemplate turns off.`,
      "Leave out one of the two.",
    );
  }
}
