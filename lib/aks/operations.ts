import type { KubernetesClusterConfig } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { IConstruct } from "constructs";
import { deepText, hcl } from "../terraform/text";
import { checkInteger, checkPattern, fail, isKnown } from "../util/errors";
import type { AksClusterProps, AksSsh } from "./cluster-props";
import { AksAutoscalerProfile, AksMaintenanceWindow, AksSkuTier } from "./operation-options";

type Settings = Partial<KubernetesClusterConfig>;

/** @internal The settings that depend on nothing else in the construct. */
export function operationSettings(scope: IConstruct, props: AksClusterProps): Settings {
  return deepText({
    kubernetesVersion: props.version,
    automaticUpgradeChannel: props.upgradeChannel,
    skuTier: props.skuTier ?? AksSkuTier.STANDARD,
    supportPlan: supportPlan(props.skuTier),
    azurePolicyEnabled: props.azurePolicy,
    ...(props.maintenanceWindow && maintenance(scope, props.maintenanceWindow)),
    ...(props.autoscalerProfile && autoscaler(scope, props.autoscalerProfile)),
    ...(props.ssh && ssh(scope, props.ssh)),
  });
}

/** The tier alone raises the bill, and extends no support. */
function supportPlan(tier: AksSkuTier | undefined): string | undefined {
  if (tier === undefined || isKnown(tier)) return tier === AksSkuTier.PREMIUM ? "AKSLongTermSupport" : undefined;
  return hcl`${tier} == "Premium" ? "AKSLongTermSupport" : "KubernetesOfficial"`;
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
