import { Token } from "cdktf";
import { IConstruct } from "constructs";
import { hcl } from "../terraform/text";
import { checkBounds, checkInteger, checkPattern, fail, isKnown } from "../util/errors";
import { checkNodeLabels, checkTaints, NodeTaint } from "../util/node-labels";
import { GkeGpu, GkeImageType } from "./machine-options";
import { checkEmail, checkName, checkNetworkTags, checkZones } from "./names";
import { GkePoolSize } from "./pool-size";

/** What `addNodePool` takes. A change that replaces the pool creates a new one, moves the pods, and then removes it. */
export interface GkeNodePoolOptions {
  /** Such as "e2-standard-4". */
  readonly machineType: string;
  /**
   * The fewest nodes, over all zones. The `nodes` checkpoint waits for this many to be Ready.
   * @default 1
   */
  readonly minSize?: number;
  /**
   * The most nodes that the autoscaler may give it, over all zones.
   * @default - 3, or `minSize` if that is more
   */
  readonly maxSize?: number;
  /**
   * In place of `minSize` and `maxSize`, for counts in each zone or a pool that does not autoscale.
   * @default GkePoolSize.total(1, 3)
   */
  readonly size?: GkePoolSize;
  /**
   * Changing it replaces the pool. A pool that replaces one of the same name gets a hash after it.
   * @default - the pool's ID
   */
  readonly name?: string;
  /**
   * Spot machines. GKE labels them `cloud.google.com/gke-spot=true`, and does not taint them. Changing it replaces the pool.
   * @default false
   */
  readonly spot?: boolean;
  /**
   * Kubernetes labels for its nodes.
   * @default - none
   */
  readonly labels?: Record<string, string>;
  /**
   * Kubernetes taints for its nodes, beside those from the cluster's `addNodeTaint`.
   * @default - none
   */
  readonly taints?: NodeTaint[];
  /**
   * Where its nodes go, within the cluster's region.
   * @default - the cluster's zones
   */
  readonly zones?: string[];
  /**
   * The size of each node's boot disk.
   * @default 100
   */
  readonly diskSizeGb?: number;
  /**
   * Such as "pd-ssd".
   * @default - GKE's choice for the machine type
   */
  readonly diskType?: string;
  /**
   * From 8 to 256. It decides how much of the pod range each node takes. Changing it replaces the pool.
   * @default - the cluster's
   */
  readonly maxPods?: number;
  /**
   * The subnet's secondary range that its pods take addresses from. Changing it replaces the pool.
   * @default - GKE chooses among the cluster's
   */
  readonly podRangeName?: string;
  /**
   * Extra nodes in each zone during an upgrade.
   * @default 1
   */
  readonly maxSurge?: number;
  /**
   * Nodes in each zone that an upgrade may take down before their successors are Ready.
   * @default 0
   */
  readonly maxUnavailable?: number;
  /**
   * Let GKE recreate a node that stays unhealthy.
   * @default true
   */
  readonly autoRepair?: boolean;
  /**
   * Turn it off for unsigned kernel modules, such as GPU drivers of your own. Changing it replaces the pool.
   * @default true
   */
  readonly secureBoot?: boolean;
  /**
   * For firewall rules and routes of your own.
   * @default - none
   */
  readonly networkTags?: string[];
  /**
   * An account whose roles you manage. Changing it replaces the pool.
   * @default - the cluster's node account
   */
  readonly serviceAccountEmail?: string;
  /**
   * The nodes' operating system.
   * @default GkeImageType.COS
   */
  readonly imageType?: GkeImageType;
  /**
   * GKE taints such nodes `nvidia.com/gpu=present:NoSchedule`. Changing it replaces the pool.
   * @default - none
   */
  readonly gpu?: GkeGpu;
  /**
   * Local SSDs that back `emptyDir` volumes and images. Changing it replaces the pool.
   * @default - those that come with the machine type
   */
  readonly localSsdCount?: number;
  /**
   * Kernel settings, such as `{ "net.core.somaxconn": "4096" }`.
   * @default - none
   */
  readonly sysctls?: Record<string, string>;
  /**
   * Give pods of the Guaranteed class CPUs of their own.
   * @default false
   */
  readonly staticCpuManager?: boolean;
  /**
   * The most processes in a pod, from 1024.
   * @default - GKE's limit
   */
  readonly podPidsLimit?: number;
  /**
   * Compute Engine metadata, such as a `shutdown-script`. Changing it replaces the pool.
   * @default - none
   */
  readonly metadata?: Record<string, string>;
  /**
   * Narrows what the nodes' account may do. Changing it replaces the pool.
   * @default - cloud-platform, so that the account's roles alone decide
   */
  readonly oauthScopes?: string[];
}

const RESERVED_LABEL = /^((node-role\.)?kubernetes\.io\/|k8s\.io\/|cloud\.google\.com\/gke-(nodepool|spot)$)/;

/** @internal */
export function checkNodePool(scope: IConstruct, name: string, options: GkeNodePoolOptions, location: string): void {
  checkName(scope, options.name === undefined ? "The pool's ID, which is its name," : "name", name);
  if (name === "default-pool") {
    fail(scope, 'The name "default-pool" belongs to the pool that GKE starts with.', "Choose another.");
  }
  const machineRule = 'a machine type such as "e2-standard-4"';
  checkPattern(scope, "machineType", options.machineType ?? "", /^[a-z][a-z0-9]*(-[a-z0-9]+)+$/, machineRule);
  checkInteger(scope, "diskSizeGb", options.diskSizeGb, 10, 65_536);
  checkEmail(scope, "serviceAccountEmail", options.serviceAccountEmail);
  checkZones(scope, options.zones, location);
  checkNodeLabels(scope, options.labels, RESERVED_LABEL);
  checkTaints(scope, options.taints);
  checkNetworkTags(scope, options.networkTags);
  checkInteger(scope, "maxPods", options.maxPods, 8, 256);
  checkPattern(scope, "podRangeName", options.podRangeName, /^[a-z][-a-z0-9]{0,62}$/, "a secondary range's name");
  const { maxSurge = 1, maxUnavailable = 0 } = options;
  checkInteger(scope, "maxSurge", maxSurge, 0);
  checkInteger(scope, "maxUnavailable", maxUnavailable, 0);
  if (maxSurge === 0 && maxUnavailable === 0) {
    fail(scope, "maxSurge and maxUnavailable are both 0, so no node could be upgraded.", "Raise one of them.");
  }
  if (options.size) checkSize(scope, options.size);
}

/** @internal */
export function sizeOf(scope: IConstruct, { size, minSize, maxSize }: GkeNodePoolOptions): GkePoolSize {
  if (size && (minSize ?? maxSize) !== undefined) {
    fail(scope, "size is set beside minSize or maxSize.", "Keep either size, or minSize and maxSize.");
  }
  checkInteger(scope, "minSize", minSize, 0);
  checkInteger(scope, "maxSize", maxSize, 1);
  const min = minSize ?? 1;
  const max = maxSize ?? (isKnown(min) ? Math.max(min, 3) : Token.asNumber(hcl`max(${min}, 3)`));
  checkBounds(scope, { minSize: min, maxSize: max });
  return size ?? GkePoolSize.total(min, max);
}

function checkSize(scope: IConstruct, { _perZone: perZone, _min: min, _max: max }: GkePoolSize): void {
  if (min === undefined || (!perZone && max === undefined)) {
    fail(scope, "size lacks a limit.", "Use GkePoolSize.total(min, max) or GkePoolSize.perZone(min, max).");
  }
  checkInteger(scope, "The size's minimum", min, 0);
  checkInteger(scope, "The size's maximum", max, 1);
  if (isKnown(min) && isKnown(max) && min > max) {
    fail(scope, `The size's minimum (${min}) is above its maximum (${max}).`, "Give the minimum first.");
  }
}
