import type { Timeline } from "../support/timeline";
import { alreadyExists, type Api, DONE, notFound, refuse } from "./api";
import { type Compute, overlap } from "./compute";
import { dnsName } from "./dns-endpoint";
import type { Iam } from "./iam";
import type { Machines } from "./machines";
import { NodePools } from "./node-pools";
import { checkFeatures, checkKey, checkQuota, CLUSTERS, monitoringOf, NAME, secondaryRange } from "./rules";

/** The GKE API. */
export class Container {
  /** By relative link. */
  readonly clusters = new Map<string, any>();
  /** By cluster name. A cluster that has none exists on paper only. */
  readonly machines = new Map<string, Machines>();
  /** Runs before a cluster is created: the moment to attach a control plane to its name. */
  onCreate?: (name: string) => Promise<unknown>;
  /** What a region has left for balanced and SSD disks when a cluster is created. */
  ssdQuotaGb = Infinity;
  readonly pools: NodePools;

  constructor(
    api: Api,
    private readonly timeline: Timeline,
    private readonly compute: Compute,
    private readonly iam: Iam,
  ) {
    this.pools = new NodePools(api, timeline, compute, iam, this.clusters, this.machines);
    const cluster = `/container/v1/(${CLUSTERS}/*)`;
    api.on(`POST /container/v1/(${CLUSTERS})`, (body, parent) => this.create(parent, body.cluster));
    api.on(`GET ${cluster}`, (_, link) => this.describe(link));
    api.on(`PUT ${cluster}`, (body, link) => this.update(link, body.update));
    api.on(`POST ${cluster}:setResourceLabels`, (body, link) => this.update(link, body));
    api.on(`DELETE ${cluster}`, (_, link) => this.remove(link));
    compute.users.push((link) => [...this.clusters.values()].find(({ subnetwork }) => subnetwork === link)?.name);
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
      databaseEncryption: { state: "DECRYPTED" },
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
      },
      monitoringConfig: monitoringOf(request.monitoringConfig),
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
    if (!autopilot)
      checkQuota(this.ssdQuotaGb, request.initialNodeCount * cluster.locations.length, request.nodeConfig);
    if (!autopilot) await this.pools.add(cluster, defaultPool);
    this.clusters.set(link, cluster);
    if (identityPool) this.iam.identityPools.add(identityPool);
    this.timeline.record(`cluster created ${name}`);
    await machines?.boot(cluster, this.pools.provisioner(link));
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

  private rangesInUse(network: string): string[] {
    const neighbours = [...this.clusters.values()].filter((cluster) => cluster.network === network);
    const controlPlanes = neighbours.flatMap((cluster) => cluster.privateClusterConfig?.masterIpv4CidrBlock ?? []);
    return [...this.compute.rangesOf(network), ...controlPlanes];
  }

  private allocate({ subnetwork, ipAllocationPolicy: policy }: any): object {
    this.compute.get(subnetwork);
    const named = (name?: string) => name && secondaryRange(this.compute, subnetwork, name);
    const pods = named(policy?.clusterSecondaryRangeName) ?? "10.124.0.0/14";
    const services = named(policy?.servicesSecondaryRangeName) ?? "34.118.224.0/20";
    const blocks = { useIpAliases: true, clusterIpv4CidrBlock: pods, servicesIpv4CidrBlock: services };
    return { clusterIpv4Cidr: pods, servicesIpv4Cidr: services, ipAllocationPolicy: { ...policy, ...blocks } };
  }

  private update(link: string, changes: any): object {
    const cluster = this.get(link);
    const { desiredReleaseChannel, desiredControlPlaneEndpointsConfig } = changes;
    const networks = desiredControlPlaneEndpointsConfig?.ipEndpointsConfig?.authorizedNetworksConfig;
    if (desiredReleaseChannel) cluster.releaseChannel = desiredReleaseChannel;
    else if (networks) {
      const { ipEndpointsConfig, dnsEndpointConfig } = cluster.controlPlaneEndpointsConfig;
      ipEndpointsConfig.authorizedNetworksConfig = networks;
      Object.assign(dnsEndpointConfig, desiredControlPlaneEndpointsConfig.dnsEndpointConfig);
    } else if (changes.desiredDatabaseEncryption) {
      // Secrets are read with the old key and written with the new.
      for (const { keyName } of [cluster.databaseEncryption, changes.desiredDatabaseEncryption]) {
        checkKey(this.iam, keyName, "container-engine-robot");
      }
      cluster.databaseEncryption = changes.desiredDatabaseEncryption;
    } else if (changes.additionalPodRangesConfig) {
      for (const range of changes.additionalPodRangesConfig.podRangeNames)
        secondaryRange(this.compute, cluster.subnetwork, range);
      cluster.ipAllocationPolicy.additionalPodRangesConfig = changes.additionalPodRangesConfig;
    } else if (changes.desiredMonitoringConfig)
      cluster.monitoringConfig = monitoringOf(changes.desiredMonitoringConfig);
    else if (changes.desiredFleet) cluster.fleet = changes.desiredFleet.project ? changes.desiredFleet : undefined;
    else if (changes.resourceLabels) cluster.resourceLabels = changes.resourceLabels;
    else if (changes.desiredNodePoolId) this.pools.update(link, changes);
    else throw new Error(`no update of ${Object.keys(changes)}`);
    this.timeline.record(`cluster updated ${cluster.name}`);
    return DONE;
  }

  private async remove(link: string): Promise<object> {
    const cluster = this.get(link);
    await this.machines.get(cluster.name)?.halt();
    for (const pool of cluster.nodePools) await this.pools.remove(cluster, pool);
    this.clusters.delete(link);
    this.timeline.record(`cluster deleted ${cluster.name}`);
    return DONE;
  }
}
