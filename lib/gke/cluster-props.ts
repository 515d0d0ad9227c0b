import { GkeAddons } from "./addons";
import { GkeNodeAutoProvisioning } from "./auto-nodes";
import { GkeClusterOptions } from "./cluster-options";
import { GkeCustomerKeys } from "./customer-keys";
import { GkeMaintenanceWindow } from "./maintenance";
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

/** Changing `name`, `location` or `project` replaces the cluster. */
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
   * When GKE may upgrade the control plane and the nodes. Removing the prop leaves the window in force.
   * @default - at any time
   */
  readonly maintenanceWindow?: GkeMaintenanceWindow;
  /**
   * A Pub/Sub topic for notices of upgrades and security bulletins, as `projects/…/topics/…`. Removing the prop leaves
   * them on; "" turns them off.
   * @default - none are sent
   */
  readonly notificationTopicId?: string;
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
   * Nodes, pods and Services get internal IPv6 addresses too. It needs `dataplaneV2`, and a subnet of yours must be
   * dual-stack already. With the cluster's own network, changing it replaces the cluster.
   * @default false
   */
  readonly dualStack?: boolean;
  /**
   * For every node, also those that GKE adds. Your own firewall rules and routes can name them.
   * @default - none
   */
  readonly networkTags?: string[];
  /**
   * From 8 to 256. It decides how much of the pod range each node takes. Changing it replaces the cluster.
   * @default 110
   */
  readonly maxPods?: number;
  /**
   * GKE's eBPF data plane, which enforces network policies. Turn it off to run Cilium yourself. Changing it replaces the cluster.
   * @default true
   */
  readonly dataplaneV2?: boolean;
  /**
   * The ranges that may reach the API server, at its private endpoint too. Terraform's own address must be in one.
   * Removing the prop leaves the last list in force; "0.0.0.0/0" lifts it.
   * @default - anywhere, or with `privateEndpoint` the cluster's subnet
   */
  readonly publicAccessCidrs?: string[];
  /**
   * Open the DNS endpoint, and connect through it. On a running cluster, deploy once with `useDnsEndpoint: false`
   * first. Removing the prop leaves it open; `false` closes it.
   * @default false
   */
  readonly dnsEndpoint?: boolean;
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
   * Further permissions for the nodes' account, such as "roles/artifactregistry.reader" to pull private images.
   * @default - none
   */
  readonly nodeRights?: GkeRights;
  /**
   * GKE creates and deletes pools of its own for pods that fit nowhere. They get the same account, tags and disk key as
   * yours, but no taint from `addNodeTaint`, and go with the cluster. Adding it beside a `customerKeys.diskKeyId`
   * replaces the cluster.
   * @default - only the pools that you add
   */
  readonly nodeAutoProvisioning?: GkeNodeAutoProvisioning;
  /**
   * Encrypt the memory of all nodes. Each pool then needs a machine type that can, such as N2D. Changing it replaces the cluster.
   * @default false
   */
  readonly confidentialNodes?: boolean;
  /**
   * Your keys for Secrets and boot disks. Google's service agents get their role on each before the cluster exists.
   * @default - only Google's own encryption
   */
  readonly customerKeys?: GkeCustomerKeys;
  /**
   * GKE's Gateway controller, whose CRDs the `nodes` checkpoint then waits for. A regional Gateway also needs
   * `network.proxyCidr`. Removing the prop leaves it on; `false` turns it off.
   * @default - on only with `autopilot`
   */
  readonly gatewayApi?: boolean;
  /**
   * What else GKE installs and runs.
   * @default - GKE's defaults
   */
  readonly addons?: GkeAddons;
  /**
   * The ID of the project whose fleet the cluster joins. For another project's fleet, its service agent needs
   * `roles/gkehub.serviceAgent` in both projects already. Removing the prop leaves it in the fleet; "" takes it out.
   * @default - it joins none
   */
  readonly fleetProject?: string;
  /**
   * Enable the Compute, GKE and IAM APIs in the project first, and the fleet API with `fleetProject`.
   * Destroy leaves them enabled.
   * @default false
   */
  readonly enableApis?: boolean;
  /**
   * Google Cloud labels, which GKE passes on to the cluster's machines and disks.
   * @default - none
   */
  readonly resourceLabels?: Record<string, string>;
}
