/** The control plane's pricing tier. */
export enum AksSkuTier {
  /** No uptime guarantee. */
  FREE = "Free",
  /** With an uptime guarantee. */
  STANDARD = "Standard",
  /** As `STANDARD`, with long-term support. */
  PREMIUM = "Premium",
}

/** What AKS upgrades to by itself. */
export enum AksUpgradeChannel {
  /** The latest patch of the same minor version. */
  PATCH = "patch",
  /** The minor version before the latest. */
  STABLE = "stable",
  /** The latest minor version. */
  RAPID = "rapid",
  /** Node images only. */
  NODE_IMAGE = "node-image",
}

/** Once a week. */
export interface AksMaintenanceWindow {
  /** Such as "Sunday". */
  readonly day: string;
  /** Such as "02:00". */
  readonly startTime: string;
  /**
   * From 4 to 24.
   * @default 4
   */
  readonly durationHours?: number;
  /**
   * The time zone of `startTime`.
   * @default "+00:00"
   */
  readonly utcOffset?: string;
}

/** Durations are written like "10s" or "10m". */
export interface AksAutoscalerProfile {
  /**
   * "least-waste", "most-pods", "priority" or "random".
   * @default "random"
   */
  readonly expander?: string;
  /**
   * Keep similar pools at the same size.
   * @default false
   */
  readonly balanceSimilarNodeGroups?: boolean;
  /**
   * How often it decides whether to scale.
   * @default "10s"
   */
  readonly scanInterval?: string;
  /**
   * How long after adding a node it removes none.
   * @default "10m"
   */
  readonly scaleDownDelayAfterAdd?: string;
  /**
   * How long a node is idle before it goes.
   * @default "10m"
   */
  readonly scaleDownUnneeded?: string;
  /**
   * The share of its resources below which a node counts as idle.
   * @default 0.5
   */
  readonly scaleDownUtilizationThreshold?: number;
  /**
   * How long it waits for a node's pods to end before it removes the node.
   * @default 600
   */
  readonly maxGracefulTerminationSeconds?: number;
  /**
   * Keep nodes that run a pod with an `emptyDir` or `hostPath` volume.
   * @default - the provider's default
   */
  readonly skipNodesWithLocalStorage?: boolean;
  /**
   * Keep nodes that run a `kube-system` pod, other than a DaemonSet's.
   * @default true
   */
  readonly skipNodesWithSystemPods?: boolean;
}
