import { refuse } from "./api";
import type { Compute } from "./compute";
import type { Iam } from "./iam";

export const CLUSTERS = "projects/*/locations/*/clusters";
export const NAME = /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/;
const DAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];
const HOUR_MS = 3_600_000;

export function secondaryRange(compute: Compute, subnetwork: string, name: string): string {
  const range = compute.get(subnetwork).secondaryIpRanges?.find(({ rangeName }: any) => rangeName === name);
  return range?.ipCidrRange ?? refuse(`Secondary range "${name}" does not exist in subnetwork "${subnetwork}".`);
}

/** `agent` is the domain of the service agent that uses the key. */
export function checkKey(iam: Iam, key: string | undefined, agent: string): void {
  if (!key) return;
  const grant = `key/${key.split("/").at(-1)} roles/cloudkms.cryptoKeyEncrypterDecrypter serviceAccount:service-1@${agent}.`;
  if (!iam.grants.some((one) => one.startsWith(grant))) refuse(`The service agent of ${agent} may not use ${key}.`);
}

export function checkFeatures(compute: Compute, iam: Iam, cluster: any, location: string): void {
  const { autopilot, autoscaling, networkConfig, ipAllocationPolicy } = cluster;
  if (autopilot?.enabled && location.split("-").length > 2) refuse("Autopilot clusters must be regional clusters.");
  if (autopilot?.enabled || autoscaling?.enableNodeAutoprovisioning) {
    checkAccount(iam, autoscaling?.autoprovisioningNodePoolDefaults?.serviceAccount);
    checkKey(iam, autoscaling.autoprovisioningNodePoolDefaults.bootDiskKmsKey, "compute-system");
  }
  const limited = (type: string) => autoscaling.resourceLimits?.some(({ resourceType }: any) => resourceType === type);
  if (autoscaling?.enableNodeAutoprovisioning && !autopilot?.enabled && !["cpu", "memory"].every(limited)) {
    refuse("Resource limits for cpu and memory must be specified.");
  }
  if (ipAllocationPolicy?.stackType === "IPV4_IPV6") {
    if (networkConfig.datapathProvider !== "ADVANCED_DATAPATH") refuse("Dual stack requires Dataplane V2.");
    if (compute.get(cluster.subnetwork).stackType !== "IPV4_IPV6") refuse("The subnetwork is not dual-stack.");
  }
  checkKey(iam, cluster.databaseEncryption?.keyName, "container-engine-robot");
  checkWindow(cluster.maintenancePolicy?.window?.recurringWindow);
}

/** The projects here have disabled Compute Engine's default account, as Google advises. */
function checkAccount(iam: Iam, email?: string): void {
  if (!email || email === "default") refuse("The default Compute Engine service account is disabled.");
  if (!iam.accounts.has(email)) refuse(`No service account ${email}.`);
}

/** Returns the taints that GKE adds by itself. */
export function checkMachines(iam: Iam, cluster: any, config: any): object[] {
  checkAccount(iam, config.serviceAccount);
  checkKey(iam, config.bootDiskKmsKey, "compute-system");
  if (cluster.confidentialNodes?.enabled && !/^(n2d|c2d|c3d)-/.test(config.machineType ?? "e2-medium")) {
    refuse("Confidential nodes are not supported on this machine type.");
  }
  const others: any[] = cluster.nodePools.map((pool: any) => pool.config);
  if (config.imageType?.startsWith("WINDOWS") && others.every(({ imageType }) => imageType.startsWith("WINDOWS"))) {
    refuse("A Windows node pool needs a Linux node pool in its cluster.");
  }
  const tainted = config.accelerators?.length && others.some(({ accelerators }) => !accelerators?.length);
  return tainted ? [{ key: "nvidia.com/gpu", value: "present", effect: "NO_SCHEDULE" }] : [];
}

function checkWindow(recurring: any): void {
  if (!recurring) return;
  const hours = (Date.parse(recurring.window.endTime) - Date.parse(recurring.window.startTime)) / HOUR_MS;
  const days: string[] = /BYDAY=([A-Z,]+)/.exec(recurring.recurrence)?.[1].split(",") ?? DAYS;
  for (let first = 0; first < 7; first++) {
    const windows = Array.from({ length: 32 }, (_, day) => DAYS[(first + day) % 7]).filter((day) => days.includes(day));
    if (hours < 4 || windows.length * hours < 48) refuse("The maintenance policy needs 48 hours in any 32 days.");
  }
}

/** A boot disk is balanced and has 100 GB, unless its pool says otherwise. */
export function checkQuota(ssdQuotaGb: number, nodes: number, { diskType, diskSizeGb }: any = {}): void {
  if (diskType !== "pd-standard" && nodes * (diskSizeGb || 100) > ssdQuotaGb) {
    refuse("Insufficient regional quota to satisfy request: resource SSD_TOTAL_GB.");
  }
}

/** Only a request with no list of components gets the default ones. An empty list turns monitoring off. */
export function monitoringOf({ componentConfig, managedPrometheusConfig = { enabled: true } }: any = {}): object {
  const components: string[] = componentConfig
    ? (componentConfig.enableComponents ?? [])
    : ["SYSTEM_COMPONENTS", "POD"];
  if (components.includes("POD") && !managedPrometheusConfig.enabled) {
    refuse("Kube state metrics need Managed Service for Prometheus.");
  }
  return { componentConfig: { enableComponents: components }, managedPrometheusConfig };
}
