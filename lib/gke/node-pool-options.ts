import { IConstruct } from "constructs";
import { checkInteger, checkPattern, fail, isKnown } from "../util/errors";
import { checkNodeLabels, checkTaints, NodeTaint } from "../util/node-labels";
import { checkEmail, checkName, checkZones } from "./names";
import { GkePoolSize } from "./pool-size";

/** Changing a prop marked "Replaces" deletes the pool before it makes the new one. */
export interface GkeNodePoolOptions {
  /** Such as "e2-standard-4". */
  readonly machineType: string;
  /**
   * How many nodes it has, in total or in each zone.
   * @default GkePoolSize.total(1, 3)
   */
  readonly size?: GkePoolSize;
  /**
   * Replaces.
   * @default - the pool's ID
   */
  readonly name?: string;
  /**
   * Spot machines. GKE labels them `cloud.google.com/gke-spot=true`, and does not taint them. Replaces.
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
   * From 8 to 256. It decides how much of the pod range each node takes. Replaces.
   * @default - the cluster's
   */
  readonly maxPodsPerNode?: number;
  /**
   * Turn it off for unsigned kernel modules, such as GPU drivers of your own. Replaces.
   * @default true
   */
  readonly secureBoot?: boolean;
  /**
   * For firewall rules and routes of your own.
   * @default - none
   */
  readonly networkTags?: string[];
  /**
   * An account whose roles you manage. Replaces.
   * @default - the cluster's node account
   */
  readonly serviceAccountEmail?: string;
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
  checkInteger(scope, "maxPodsPerNode", options.maxPodsPerNode, 8, 256);
  checkEmail(scope, "serviceAccountEmail", options.serviceAccountEmail);
  checkZones(scope, options.zones, location);
  checkNodeLabels(scope, options.labels, RESERVED_LABEL);
  checkTaints(scope, options.taints);
  for (const tag of isKnown(options.networkTags) ? options.networkTags : []) {
    const rule = "at most 63 lower-case letters, digits and hyphens, starting with a letter";
    checkPattern(scope, "A network tag", tag, /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/, rule);
  }
  if (options.size) checkSize(scope, options.size);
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
