import { IConstruct } from "constructs";
import { Cidr } from "../util/cidr";
import { checkInteger, checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { isOpaque } from "../util/tokens";
import { GkeClusterOptions } from "./cluster-options";
import { checkZones } from "./names";
import { GkeExistingNetwork, GkeNetworkOptions } from "./network-plan";
import { GkeRights } from "./types";

/** How soon GKE upgrades a cluster to a new version. */
export enum GkeReleaseChannel {
  /** New versions first. */
  RAPID = "RAPID",
  /** Versions that have been proven in `RAPID`. */
  REGULAR = "REGULAR",
  /** Versions that have been proven in `REGULAR`. */
  STABLE = "STABLE",
  /** Stays on a minor version for longer, at an extra charge. */
  EXTENDED = "EXTENDED",
}

/** Changing `name`, `location`, `project` or a prop marked "Replaces" replaces the cluster. */
export interface GkeClusterProps extends GkeClusterOptions {
  /**
   * Let a deploy replace the cluster under the same name, which loses everything in it. Set it for that one deploy.
   * @default false - such a plan is refused
   */
  readonly allowReplacement?: boolean;
  /**
   * The channel that upgrades the control plane and the pools.
   * @default GkeReleaseChannel.REGULAR
   */
  readonly releaseChannel?: GkeReleaseChannel;
  /**
   * The lowest version of the control plane, such as "1.35". The channel upgrades it from there.
   * @default - the channel's default
   */
  readonly version?: string;
  /**
   * Where the nodes of a pool go unless it says otherwise. A zonal cluster's own zone is always among them.
   * Changing it adds or removes nodes in every pool, also in one that has zones of its own.
   * @default - three zones of a region, or the zone that `location` names
   */
  readonly zones?: string[];
  /**
   * The ranges of a new network. Not with `existingNetwork`. Changing one can replace the cluster.
   * @default - a network of the cluster's own, with the default ranges and a NAT
   */
  readonly network?: GkeNetworkOptions;
  /**
   * Your network and subnet. Changing either, a range's name or `controlPlaneCidr` replaces the cluster.
   * @default - `network`
   */
  readonly existingNetwork?: GkeExistingNetwork;
  /**
   * From 8 to 256. It decides how much of the pod range each node takes. Replaces.
   * @default 110
   */
  readonly maxPodsPerNode?: number;
  /**
   * GKE's eBPF data plane, which enforces network policies. Turn it off to run Cilium yourself. Replaces.
   * @default true
   */
  readonly dataplaneV2?: boolean;
  /**
   * The ranges that may reach the API server. Terraform's own address must be in one. Removing the prop leaves the last
   * list in force; "0.0.0.0/0" lifts it.
   * @default - anywhere, or with `privateEndpoint` the cluster's subnet
   */
  readonly authorizedNetworks?: string[];
  /**
   * No public access to the API server. Terraform must then run in the network, or use `overrides`.
   * @default false
   */
  readonly privateEndpoint?: boolean;
  /**
   * Pod ports that the control plane may reach, beside 443, 8443, 9443, 10250 and 15017.
   * @default - none
   */
  readonly webhookPorts?: number[];
  /**
   * Turn it off where somebody else manages the network's firewall.
   * @default true
   */
  readonly webhookFirewall?: boolean;
  /**
   * Further rights for the nodes' account, such as "roles/artifactregistry.reader" to pull private images.
   * @default - none
   */
  readonly nodeRights?: GkeRights;
  /**
   * Enable the Compute, GKE and IAM APIs in the project first. Destroy leaves them enabled.
   * @default false
   */
  readonly enableApis?: boolean;
  /**
   * Google Cloud labels, which GKE passes on to the cluster's machines and disks.
   * @default - none
   */
  readonly resourceLabels?: Record<string, string>;
}

/** @internal */
export function checkClusterProps(scope: IConstruct, props: GkeClusterProps): void {
  for (const prop of ["dataplaneV2", "privateEndpoint", "webhookFirewall", "enableApis", "webhookPorts"] as const) {
    requireKnown(scope, prop, props[prop]);
  }
  const channels = new RegExp(`^(${Object.values(GkeReleaseChannel).join("|")})$`);
  checkPattern(scope, "releaseChannel", props.releaseChannel, channels, "a GkeReleaseChannel");
  checkPattern(scope, "version", props.version, /^1\.\d+(\.\d+(-gke\.\d+)?)?$/, 'a version such as "1.35"');
  checkInteger(scope, "maxPodsPerNode", props.maxPodsPerNode, 8, 256);
  checkZones(scope, props.zones, props.location);
  if (props.nodeRights && props.nodeServiceAccountEmail !== undefined) {
    fail(scope, "Both nodeRights and nodeServiceAccountEmail are given.", "Grant your own account its roles yourself.");
  }

  const networks = props.authorizedNetworks;
  if (isKnown(networks)) {
    networks.forEach((range, index) => Cidr.parse(scope, `authorizedNetworks[${index}]`, range));
    if (networks.length === 0 && !props.privateEndpoint) {
      fail(
        scope,
        "authorizedNetworks is empty, which would lock Terraform out.",
        "Add its range, or leave the prop out.",
      );
    }
  }

  const rule = "at most 63 lower-case letters, digits, hyphens and underscores";
  for (const [key, value] of Object.entries(isOpaque(props.resourceLabels) ? {} : (props.resourceLabels ?? {}))) {
    const keyPattern = /^[\p{Ll}\p{Lo}][-_\p{Ll}\p{Lo}\p{N}]{0,62}$/u;
    checkPattern(scope, "A key of resourceLabels", key, keyPattern, `${rule}, starting with a letter`);
    checkPattern(scope, `resourceLabels["${key}"]`, value, /^[-_\p{Ll}\p{Lo}\p{N}]{0,63}$/u, rule);
  }
}
