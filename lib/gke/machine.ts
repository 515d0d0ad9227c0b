import type { ContainerNodePoolNodeConfig } from "@cdktf/provider-google/lib/container-node-pool";
import { IConstruct } from "constructs";
import { deepText, mergeMaps } from "../terraform/text";
import { checkInteger, checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { GkeGpuDriver, GkeImageType } from "./machine-options";
import { GkeNodePoolOptions } from "./node-pool-options";

/** @internal Scopes are left wide, so that the account's roles alone decide. */
export const NODE_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"];

/** @internal */
export function machineSettings(scope: IConstruct, options: GkeNodePoolOptions): ContainerNodePoolNodeConfig {
  checkMachine(scope, options);
  const { imageType, gpu, localSsdCount, sysctls, staticCpuManager, podPidsLimit, metadata } = options;
  const tuned = staticCpuManager !== undefined || podPidsLimit !== undefined;
  return {
    imageType,
    oauthScopes: options.oauthScopes ?? NODE_SCOPES,
    guestAccelerator: gpu && [
      {
        type: gpu.type,
        count: gpu.count ?? 1,
        gpuDriverInstallationConfig: { gpuDriverVersion: gpu.driver ?? GkeGpuDriver.DEFAULT },
      },
    ],
    ephemeralStorageLocalSsdConfig: localSsdCount === undefined ? undefined : { localSsdCount },
    linuxNodeConfig: sysctls && { sysctls: deepText(sysctls) },
    // The provider sends an unset cpu_cfs_quota as false, which would stop CPU limits from being enforced.
    kubeletConfig: tuned
      ? { cpuManagerPolicy: staticCpuManager ? "static" : "none", cpuCfsQuota: true, podPidsLimit }
      : undefined,
    // GKE adds this entry by itself, and the difference would replace the pool.
    metadata: metadata && deepText(mergeMaps({ "disable-legacy-endpoints": "true" }, metadata)),
  };
}

function checkMachine(scope: IConstruct, options: GkeNodePoolOptions): void {
  const { imageType, gpu } = options;
  const images = new RegExp(`^(${Object.values(GkeImageType).join("|")})$`);
  checkPattern(scope, "imageType", imageType, images, "a GkeImageType");
  requireKnown(scope, "staticCpuManager", options.staticCpuManager);
  checkInteger(scope, "podPidsLimit", options.podPidsLimit, 1024, 4_194_304);
  checkInteger(scope, "localSsdCount", options.localSsdCount, 0, 32);
  const linuxOnly = (["gpu", "sysctls"] as const).find((prop) => options[prop] !== undefined);
  if (imageType === GkeImageType.WINDOWS && linuxOnly) {
    fail(scope, `${linuxOnly} is set on a Windows pool.`, "Remove it, or use a Linux image.");
  }
  if (!gpu) return;
  checkPattern(scope, "gpu.type", gpu.type ?? "", /^nvidia(-[a-z0-9]+)+$/, 'a type such as "nvidia-l4"');
  checkInteger(scope, "gpu.count", gpu.count, 1, 16);
  if (gpu.driver === GkeGpuDriver.LATEST && isKnown(imageType) && imageType !== GkeImageType.COS) {
    fail(scope, `gpu.driver is LATEST, which ${imageType} does not offer.`, "Use the DEFAULT driver.");
  }
  if (options.secureBoot === undefined && (imageType === GkeImageType.UBUNTU || gpu.driver === GkeGpuDriver.NONE)) {
    const problem = "Its GPU driver is not signed by Google, so secure boot would keep it from loading.";
    fail(scope, problem, "Set secureBoot: false, or true if you have signed the driver.");
  }
}
