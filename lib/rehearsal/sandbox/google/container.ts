import type { Timeline } from "../support/timeline";
import { alreadyExists, type Api, notFound, refuse } from "./api";
import { type Compute, overlap } from "./compute";
import { dnsName } from "./dns-endpoint";
import type { Iam } from "./iam";
import type { Machines } from "./machines";
import { checkFeatures, checkKey, checkMachines } from "./rules";

const CLUSTERS = "projects/*/locations/*/clusters";
const DONE = { name: "operation", status: "DONE" };
const AUTO_POOL = "nap-1";
const NAME = /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/;

/** The GKE API. Every operation is done by the time that it is answered. */
export class Container {
  /** By relative link. */
  readonly clusters = new Map<string, any>();
  /** By cluster name. A cluster that has none exists on paper only. */
  readonly machines = new Map<string, Machines>();
  /** Runs before a cluster is created: the moment to attach a control plane to its name. */
  onCreate?: (name: string) => Promise<unknown>;
  /** Whether GKE turns on load balancer subsetting unasked, as in hashicorp/terraform-provider-google#25323. */
  enablesSubsetting = false;

  constructor(
    api: Api,
    private readonly timeline: Timeline,
    private readonly compute: Compute,
    private readonly iam: Iam,
  ) {
    const [cluster, pool] = [`/container/v1/(${CLUSTERS}/*)`, `/container/v1/(${CLUSTERS}/*)/nodePools/(*)`];
    api.on(`POST /container/v1/(${CLUSTERS})`, (body, parent) => this.create(parent, body.cluster));
    api.on(`GET ${cluster}`, (_, link) => this.describe(link));
    api.on(`PUT ${cluster}`, (body, link) => this.update(link, body.update));
    api.on(`POST ${cluster}:setResourceLabels`, (body, link) => this.update(link, body));
    api.on(`DELETE ${cluster}`, (_, link) => this.remove(link));
    api.on(`GET ${cluster}/nodePools`, (_, link) => ({ nodePools: this.get(link).nodePools }));
    api.on(`POST ${cluster}/nodePools`, (body, link) => {
      if (this.get(link).autopilot?.enabled) refuse("Autopilot node pools cannot be accessed or modified.");
      return this.addPool(this.get(link), body.nodePool);
    });
    api.on(`GET ${pool}`, (_, link, name) => this.pool(link, name));
    api.on(`DELETE ${pool}`, (_, link, name) => this.removePool(this.get(link), this.pool(link, name)));
    const managers = "GET /compute/v1/projects/*/zones/(*)/instanceGroupManagers";
    api.on(managers, (_, zone) => ({ items: this.managersIn(zone) }));
    api.on(
      `${managers}/(*)`,
      (_, zone, name) => this.managersIn(zone).find((one) => one.name === name) ?? notFound(name),
    );
    compute.users.push((link) => [...this.clusters.values()].find(({ subnetwork }) => subnetwork === link)?.name);
  }

  /** Each pool has an instance group in each of its zones. */
  private managersIn(zone: string): { name: string }[] {
    const pools = [...this.clusters.values()].flatMap(({ nodePools }) => nodePools);
    return pools.flatMap(({ instanceGroupUrls, initialNodeCount: targetSize }) =>
      instanceGroupUrls
        .filter((url: string) => url.includes(`/zones/${zone}/`))
        .map((selfLink: string) => ({
          name: selfLink.split("/").at(-1),
          selfLink,
          targetSize,
          instanceGroup: selfLink,
        })),
    );
  }

  async create(parent: string, request: any): Promise<object> {
    const [, project, , location] = parent.split("/");
    const { name, networkConfig, privateClusterConfig, workloadIdentityConfig } = request;
    const link = `${parent}/${name}`;
    if (!NAME.test(name)) refuse(`Cluster name "${name}" is not valid.`);
    if (this.clusters.has(link)) alreadyExists(link);
    const autopilot = request.autopilot?.enabled;
    if (!request.initialNodeCount && !autopilot) refuse("Cluster.initial_node_count must be greater than zero.");
    checkFeatures(this.compute, this.iam, request, location);
    if (networkConfig?.datapathProvider === "ADVANCED_DATAPATH" && request.networkPolicy?.enabled) {
      refuse("Enabling NetworkPolicy for clusters with DatapathProvider=ADVANCED_DATAPATH is not allowed.");
    }
    const identityPool = workloadIdentityConfig?.workloadPool;
    if (identityPool && identityPool !== `${project}.svc.id.goog`) refuse(`Unsupported pool "${identityPool}".`);
    const controlPlane = privateClusterConfig?.masterIpv4CidrBlock;
    if (controlPlane && this.rangesInUse(request.network).some((range) => overlap(range, controlPlane))) {
      refuse(`The given master_ipv4_cidr ${controlPlane} overlaps with an existing network range.`);
    }

    await this.onCreate?.(name);
    const machines = this.machines.get(name);
    const endpoint = machines?.endpoint ?? "127.0.0.1:1";
    const zonal = location.split("-").length === 3;
    const cluster = {
      legacyAbac: {},
      defaultMaxPodsConstraint: { maxPodsPerNode: "110" },
      ...request,
      ...this.allocate(request),
      location,
      zone: location,
      locations: request.locations ?? (zonal ? [location] : ["b", "c", "d"].map((zone) => `${location}-${zone}`)),
      networkConfig: {
        ...networkConfig,
        network: request.network,
        subnetwork: request.subnetwork,
        enableL4ilbSubsetting: networkConfig?.enableL4ilbSubsetting || this.enablesSubsetting,
      },
      endpoint,
      masterAuth: { clusterCaCertificate: btoa(machines?.caCertificate ?? "none") },
      currentMasterVersion: "1.35.0-gke.1",
      status: "RUNNING",
      nodePools: [],
    };
    const addresses = cluster.controlPlaneEndpointsConfig?.ipEndpointsConfig ?? {};
    Object.assign(addresses, { privateEndpoint: endpoint, publicEndpoint: endpoint });
    Object.assign(cluster.controlPlaneEndpointsConfig?.dnsEndpointConfig ?? {}, { endpoint: dnsName(name) });
    if (autopilot) {
      cluster.autoscaling.enableNodeAutoprovisioning = true;
      cluster.addonsConfig = { dnsCacheConfig: { enabled: true }, ...cluster.addonsConfig };
    }
    const defaultPool = {
      name: "default-pool",
      initialNodeCount: request.initialNodeCount,
      config: request.nodeConfig,
    };
    if (!autopilot) await this.addPool(cluster, defaultPool);
    this.clusters.set(link, cluster);
    if (identityPool) this.iam.identityPools.add(identityPool);
    this.timeline.record(`cluster created ${name}`);
    await machines?.boot(cluster, {
      grow: () => this.addPool(cluster, autoPool(cluster)),
      shrink: () => this.removePool(cluster, this.pool(link, AUTO_POOL)),
    });
    return DONE;
  }

  private get(link: string): any {
    return this.clusters.get(link) ?? notFound(link);
  }

  /** GKE reports the first pool's machines as the cluster's own, whichever pool that is by now. */
  private describe(link: string): object {
    const cluster = this.get(link);
    return { ...cluster, nodeConfig: cluster.nodePools[0]?.config };
  }

  private pool(link: string, name: string): any {
    return this.get(link).nodePools.find((pool: any) => pool.name === name) ?? notFound(`${link}/nodePools/${name}`);
  }

  private rangesInUse(network: string): string[] {
    const neighbours = [...this.clusters.values()].filter((cluster) => cluster.network === network);
    const controlPlanes = neighbours.flatMap((cluster) => cluster.privateClusterConfig?.masterIpv4CidrBlock ?? []);
    return [...this.compute.rangesOf(network), ...controlPlanes];
  }

  private secondaryRange(subnetwork: string, name: string): string {
    const range = this.compute.get(subnetwork).secondaryIpRanges?.find(({ rangeName }: any) => rangeName === name);
    return range?.ipCidrRange ?? refuse(`Secondary range "${name}" does not exist in subnetwork "${subnetwork}".`);
  }

  private allocate({ subnetwork, ipAllocationPolicy: policy }: any): object {
    this.compute.get(subnetwork);
    const named = (name?: string) => name && this.secondaryRange(subnetwork, name);
    const pods = named(policy?.clusterSecondaryRangeName) ?? "10.124.0.0/14";
    const services = named(policy?.servicesSecondaryRangeName) ?? "34.118.224.0/20";
    const blocks = { useIpAliases: true, clusterIpv4CidrBlock: pods, servicesIpv4CidrBlock: services };
    return { clusterIpv4Cidr: pods, servicesIpv4Cidr: services, ipAllocationPolicy: { ...policy, ...blocks } };
  }

  private update(link: string, changes: any): object {
    const cluster = this.get(link);
    const { desiredReleaseChannel, desiredControlPlaneEndpointsConfig, desiredNodePoolAutoscaling } = changes;
    const networks = desiredControlPlaneEndpointsConfig?.ipEndpointsConfig?.authorizedNetworksConfig;
    if (desiredReleaseChannel) cluster.releaseChannel = desiredReleaseChannel;
    else if (networks) {
      const { ipEndpointsConfig, dnsEndpointConfig } = cluster.controlPlaneEndpointsConfig;
      ipEndpointsConfig.authorizedNetworksConfig = networks;
      Object.assign(dnsEndpointConfig, desiredControlPlaneEndpointsConfig.dnsEndpointConfig);
    } else if (changes.desiredDatabaseEncryption) {
      // Secrets are read with the old key and written with the new.
      for (const { keyName } of [cluster.databaseEncryption ?? {}, changes.desiredDatabaseEncryption]) {
        checkKey(this.iam, keyName, "container-engine-robot");
      }
      cluster.databaseEncryption = changes.desiredDatabaseEncryption;
    } else if (changes.additionalPodRangesConfig) {
      for (const range of changes.additionalPodRangesConfig.podRangeNames)
        this.secondaryRange(cluster.subnetwork, range);
      cluster.ipAllocationPolicy.additionalPodRangesConfig = changes.additionalPodRangesConfig;
    } else if (changes.resourceLabels) cluster.resourceLabels = changes.resourceLabels;
    else if (desiredNodePoolAutoscaling) {
      this.pool(link, changes.desiredNodePoolId).autoscaling = checkLimits(desiredNodePoolAutoscaling);
    } else throw new Error(`no update of ${Object.keys(changes)}`);
    this.timeline.record(`cluster updated ${cluster.name}`);
    return DONE;
  }

  private async remove(link: string): Promise<object> {
    const cluster = this.get(link);
    await this.machines.get(cluster.name)?.halt();
    for (const pool of cluster.nodePools) await this.removePool(cluster, pool);
    this.clusters.delete(link);
    this.timeline.record(`cluster deleted ${cluster.name}`);
    return DONE;
  }

  private async addPool(cluster: any, request: any): Promise<object> {
    const { name, config = {}, autoscaling, locations = cluster.locations } = request;
    if (!NAME.test(name)) refuse(`Node pool name "${name}" is not valid.`);
    if (cluster.nodePools.some((pool: any) => pool.name === name)) alreadyExists(name);
    const taints = [...(config.taints ?? []), ...checkMachines(this.iam, cluster, config)];
    const metadata = { "disable-legacy-endpoints": "true", ...config.metadata };
    if (request.networkConfig?.podRange) this.secondaryRange(cluster.subnetwork, request.networkConfig.podRange);
    if (config.workloadMetadataConfig?.mode === "GKE_METADATA" && !cluster.workloadIdentityConfig) {
      refuse("GKE_METADATA requires Workload Identity to be enabled on the cluster.");
    }
    if (cluster.releaseChannel?.channel && request.management?.autoUpgrade === false) {
      refuse("Auto_upgrade must be true when release_channel is set.");
    }
    checkLimits(autoscaling);
    const groups = (zone: string) => `projects/sandbox/zones/${zone}/instanceGroupManagers/${cluster.name}-${name}`;
    // hashicorp/terraform-provider-google#17068
    const bundled = config.machineType?.endsWith("-lssd") && { ephemeralStorageLocalSsdConfig: { localSsdCount: 1 } };
    const pool = {
      initialNodeCount: 0,
      maxPodsConstraint: cluster.defaultMaxPodsConstraint,
      ...request,
      config: {
        imageType: "COS_CONTAINERD",
        diskSizeGb: 100,
        machineType: "e2-medium",
        ...bundled,
        ...config,
        taints,
        metadata,
      },
      locations,
      instanceGroupUrls: locations.map(groups),
      version: cluster.currentMasterVersion,
      status: "RUNNING",
    };
    const needed = [...cluster.nodePools, pool].reduce((sum, each) => sum + podAddresses(each), 0);
    if (needed > 2 ** (32 - cluster.clusterIpv4Cidr.split("/")[1])) {
      refuse(`IP_SPACE_EXHAUSTED: the pod range ${cluster.clusterIpv4Cidr} cannot hold pool ${name}.`);
    }
    cluster.nodePools.push(pool);
    this.timeline.record(`pool created ${cluster.name}/${name}`, pool);
    await this.machines.get(cluster.name)?.addPool(pool);
    return DONE;
  }

  private async removePool(cluster: any, pool: any): Promise<object> {
    await this.machines.get(cluster.name)?.removePool(pool);
    cluster.nodePools = cluster.nodePools.filter((other: any) => other !== pool);
    this.timeline.record(`pool deleted ${cluster.name}/${pool.name}`);
    return DONE;
  }
}

function autoPool({ autoscaling, nodePoolAutoConfig, locations }: any): object {
  const { serviceAccount, bootDiskKmsKey } = autoscaling.autoprovisioningNodePoolDefaults;
  const config = { serviceAccount, bootDiskKmsKey, tags: nodePoolAutoConfig?.networkTags?.tags };
  const size = { initialNodeCount: 1, locations: locations.slice(0, 1), autoscaling: { autoprovisioned: true } };
  return { name: AUTO_POOL, config, ...size };
}

function checkLimits(limits: any = {}): object {
  if ((limits.minNodeCount || limits.maxNodeCount) && (limits.totalMinNodeCount || limits.totalMaxNodeCount)) {
    refuse("Total and per-zone node counts are mutually exclusive.");
  }
  return limits;
}

function podAddresses({ initialNodeCount, locations, maxPodsConstraint }: any): number {
  let block = 16;
  while (block < 2 * maxPodsConstraint.maxPodsPerNode) block *= 2;
  return initialNodeCount * locations.length * block;
}
