import type { Timeline } from "../support/timeline";
import { alreadyExists, type Api, DONE, notFound, refuse } from "./api";
import type { Compute } from "./compute";
import type { Iam } from "./iam";
import type { Machines, Provisioner } from "./machines";
import { checkMachines, CLUSTERS, NAME, secondaryRange } from "./rules";

const AUTO_POOL = "nap-1";

/** The GKE API's node pools, and their instance groups. A pool is stored in its cluster. */
export class NodePools {
  constructor(
    api: Api,
    private readonly timeline: Timeline,
    private readonly compute: Compute,
    private readonly iam: Iam,
    private readonly clusters: Map<string, any>,
    private readonly machines: Map<string, Machines>,
  ) {
    const [cluster, pool] = [`/container/v1/(${CLUSTERS}/*)`, `/container/v1/(${CLUSTERS}/*)/nodePools/(*)`];
    api.on(`GET ${cluster}/nodePools`, (_, link) => ({ nodePools: this.get(link).nodePools }));
    api.on(`POST ${cluster}/nodePools`, (body, link) => {
      if (this.get(link).autopilot?.enabled) refuse("Autopilot node pools cannot be accessed or modified.");
      return this.add(this.get(link), body.nodePool);
    });
    api.on(`GET ${pool}`, (_, link, name) => this.pool(link, name));
    api.on(`DELETE ${pool}`, (_, link, name) => this.remove(this.get(link), this.pool(link, name)));
    const managers = "GET /compute/v1/projects/*/zones/(*)/instanceGroupManagers";
    api.on(managers, (_, zone) => ({ items: this.managersIn(zone) }));
    api.on(
      `${managers}/(*)`,
      (_, zone, name) => this.managersIn(zone).find((one) => one.name === name) ?? notFound(name),
    );
  }

  /** How GKE's autoscaler creates and deletes its one pool. */
  provisioner(link: string): Provisioner {
    const cluster = this.get(link);
    return {
      name: AUTO_POOL,
      grow: () => this.add(cluster, autoPool(cluster)),
      shrink: () => this.remove(cluster, this.pool(link, AUTO_POOL)),
    };
  }

  /** An update of the cluster that names a pool. */
  update(link: string, changes: any): void {
    if (!changes.desiredNodePoolAutoscaling) throw new Error(`no update of ${Object.keys(changes)}`);
    this.pool(link, changes.desiredNodePoolId).autoscaling = checkLimits(changes.desiredNodePoolAutoscaling);
  }

  async add(cluster: any, request: any): Promise<object> {
    const { name, config = {}, autoscaling, locations = cluster.locations } = request;
    if (!NAME.test(name)) refuse(`Node pool name "${name}" is not valid.`);
    if (cluster.nodePools.some((pool: any) => pool.name === name)) alreadyExists(name);
    const taints = [...(config.taints ?? []), ...checkMachines(this.iam, cluster, config)];
    const metadata = { "disable-legacy-endpoints": "true", ...config.metadata };
    if (request.networkConfig?.podRange)
      secondaryRange(this.compute, cluster.subnetwork, request.networkConfig.podRange);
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

  async remove(cluster: any, pool: any): Promise<object> {
    await this.machines.get(cluster.name)?.removePool(pool);
    cluster.nodePools = cluster.nodePools.filter((other: any) => other !== pool);
    this.timeline.record(`pool deleted ${cluster.name}/${pool.name}`);
    return DONE;
  }

  private get(link: string): any {
    return this.clusters.get(link) ?? notFound(link);
  }

  private pool(link: string, name: string): any {
    return this.get(link).nodePools.find((pool: any) => pool.name === name) ?? notFound(`${link}/nodePools/${name}`);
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
}

function autoPool({ autoscaling, nodePoolAutoConfig, locations }: any): object {
  const { serviceAccount, bootDiskKmsKey } = autoscaling.autoprovisioningNodePoolDefaults;
  const config = { serviceAccount, bootDiskKmsKey, tags: nodePoolAutoConfig?.networkTags?.tags };
  const size = { locations, autoscaling: { autoprovisioned: true } };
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
