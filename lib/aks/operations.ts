import type { KubernetesClusterConfig } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { IConstruct } from "constructs";
import { checkInteger, checkPattern, fail, isKnown } from "../common/errors";
import { deepText } from "../common/text";
import type { AksClusterProps, AksSsh } from "./cluster-props";

/** The control plane's pricing tier. */
export enum AksSkuTier {
  /** No uptime guarantee. */
  FREE = "Free",
  /** With an uptime guarantee. */
  STANDARD = "Standard",
  /** As `STANDARD`, and eligible for long-term support. */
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

type Settings = Partial<KubernetesClusterConfig>;

/** @internal The settings that depend on nothing else in the construct. */
export function operationSettings(scope: IConstruct, props: AksClusterProps): Settings {
  return deepText({
    kubernetesVersion: props.version,
    automaticUpgradeChannel: props.upgradeChannel,
    skuTier: props.skuTier ?? AksSkuTier.STANDARD,
    azurePolicyEnabled: props.azurePolicy,
    ...(props.maintenanceWindow && maintenance(scope, props.maintenanceWindow)),
    ...(props.autoscalerProfile && autoscaler(scope, props.autoscalerProfile)),
    ...(props.ssh && ssh(scope, props.ssh)),
  });
}

function maintenance(scope: IConstruct, options: AksMaintenanceWindow): Settings {
  const { day, startTime, durationHours = 4, utcOffset = "+00:00" } = options;
  checkPattern(
    scope,
    "maintenanceWindow.day",
    day,
    /^(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day$/,
    'a day such as "Sunday"',
  );
  checkPattern(scope, "maintenanceWindow.startTime", startTime, /^([01]\d|2[0-3]):[0-5]\d$/, 'a time such as "02:00"');
  checkPattern(scope, "maintenanceWindow.utcOffset", utcOffset, /^[+-]\d\d:[0-5]\d$/, 'an offset such as "+01:00"');
  checkInteger(scope, "maintenanceWindow.durationHours", durationHours, 4, 24);
  const window = { frequency: "Weekly", interval: 1, dayOfWeek: day, startTime, duration: durationHours, utcOffset };
  return { maintenanceWindowAutoUpgrade: window, maintenanceWindowNodeOs: window };
}

function autoscaler(scope: IConstruct, profile: AksAutoscalerProfile): Settings {
  const { scaleDownUtilizationThreshold: threshold, maxGracefulTerminationSeconds: seconds, ...rest } = profile;
  const expanders = ["least-waste", "most-pods", "priority", "random"];
  const expander = new RegExp(`^(${expanders.join("|")})$`);
  checkPattern(scope, "autoscalerProfile.expander", rest.expander, expander, `one of ${expanders.join(", ")}`);
  for (const prop of ["scanInterval", "scaleDownDelayAfterAdd", "scaleDownUnneeded"] as const) {
    checkPattern(scope, `autoscalerProfile.${prop}`, rest[prop], /^\d+[sm]$/, 'a duration such as "10s" or "10m"');
  }
  checkInteger(scope, "autoscalerProfile.maxGracefulTerminationSeconds", seconds, 0);
  if (isKnown(threshold) && !(threshold >= 0 && threshold <= 1)) {
    fail(scope, `autoscalerProfile.scaleDownUtilizationThreshold is ${threshold}.`, "Use a share from 0 to 1.");
  }
  const numbers = {
    scaleDownUtilizationThreshold: threshold?.toString(),
    maxGracefulTerminationSec: seconds?.toString(),
  };
  return { autoScalerProfile: { ...rest, ...numbers } };
}

function ssh(scope: IConstruct, { publicKey, username = "azureuser" }: AksSsh): Settings {
  // The value stays out of the message, as it may be the private key.
  if (isKnown(publicKey) && !publicKey.startsWith("ssh-rsa ")) {
    fail(
      scope,
      "ssh.publicKey is not an RSA public key.",
      'Pass the text of the .pub file, which starts with "ssh-rsa".',
    );
  }
  checkPattern(scope, "ssh.username", username, /^[A-Za-z][\w-]*$/, "a letter, then letters, digits, '-' and '_'");
  return { linuxProfile: { adminUsername: username, sshKey: { keyData: publicKey } } };
}
