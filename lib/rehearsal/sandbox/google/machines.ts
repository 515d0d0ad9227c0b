import { CloudController } from "../controllers/cloud";
import type { KubeObject } from "../kube/api";
import type { KubeCluster } from "../kube/cluster";
import { Cache, reconcile } from "../kube/reconciler";
import { autoscale, type Offer } from "../nodes/autoscaler";
import type { Shape } from "../nodes/demand";
import { Kubelet } from "../nodes/kubelet";
import { EFFECTS, GIB, INSTANCE_TYPE, type Labels, LARGEST, platformLabels, ZONE } from "../nodes/machine";
import { gceSize } from "../nodes/machine-types";
import { closeSystemNamespace, installGatewayApi, reportAutoscaler, setMetricsDown } from "./built-ins";
import type { Compute } from "./compute";
import { EndpointGroups } from "./endpoint-groups";

const POOL_LABEL = "cloud.google.com/gke-nodepool";

/** How GKE's autoscaler creates and deletes its one pool, which starts empty. */
export interface Provisioner {
  readonly name: string;
  readonly grow: () => Promise<unknown>;
  readonly shrink: () => Promise<unknown>;
}

/** What runs behind one GKE cluster: its control plane, its nodes and the controllers that are built into it. */
export class Machines {
  static async start(kube: KubeCluster, compute: Compute): Promise<Machines> {
    const machines = new Machines(kube, await Kubelet.start(kube));
    const works = () => machines.running;
    machines.controller = await CloudController.start(kube, { works });
    machines.endpointGroups = await EndpointGroups.start(kube, works);
    autoscale(kube, () => machines.expansions());
    autoscale(kube, (pod) => machines.provisions(pod));
    // Without a way out, a private node can pull no image from a registry that is not Google's.
    machines.kubelet.hold(() => {
      const { networkConfig, subnetwork } = machines.cluster ?? {};
      return !!networkConfig?.defaultEnablePrivateNodes && !compute.hasNat(subnetwork);
    });
    compute.users.push((link) => (link === machines.cluster?.network ? machines.endpointGroups.names[0] : undefined));
    return machines;
  }

  controller!: CloudController;
  endpointGroups!: EndpointGroups;
  /** Whether the API of metrics-server stops answering when the last node goes. */
  runsMetricsServer = false;
  /** How long a new node takes to turn Ready. */
  nodeDelayMs = 0;
  private cluster?: any;
  private provisioner?: Provisioner;
  private running = false;
  private readonly nodes = new Map<any, { name: string; zone: string }[]>();

  private constructor(
    private readonly kube: KubeCluster,
    readonly kubelet: Kubelet,
  ) {}

  /** As in GKE, with no scheme. */
  get endpoint(): string {
    return new URL(this.kube.host).host;
  }

  get caCertificate(): string {
    return this.kube.caCertificate;
  }

  /** The load balancers, disks and endpoint groups that would stay if the cluster went now. */
  orphans(): string[] {
    return [...this.controller.orphans(), ...this.endpointGroups.names];
  }

  get dnsIsOpen(): boolean {
    return this.running && !!this.cluster.controlPlaneEndpointsConfig.dnsEndpointConfig.allowExternalTraffic;
  }

  async boot(cluster: any, provisioner: Provisioner): Promise<void> {
    [this.cluster, this.provisioner, this.running] = [cluster, provisioner, true];
    if (cluster.autoscaling?.enableNodeAutoprovisioning) await reportAutoscaler(this.kube);
    if (cluster.autopilot?.enabled) {
      await closeSystemNamespace(this.kube);
      // With no pod, it has no node.
      reconcile(this.kube, Cache.of(this.kube, "/api/v1/nodes"), () => {
        return this.running && this.kubelet.pods().length === 0 && this.autoPool && this.provisioner!.shrink();
      });
    }
    if (cluster.networkConfig.gatewayApiConfig?.channel === "CHANNEL_STANDARD") await installGatewayApi(this.kube);
    await this.kube.door.open();
  }

  async halt(): Promise<void> {
    this.running = false;
    await this.kube.door.close();
  }

  async addPool(pool: any): Promise<void> {
    this.nodes.set(pool, []);
    // The count is per zone, whatever the autoscaler's limits are.
    const zones = pool.locations.flatMap((zone: string) => Array(pool.initialNodeCount).fill(zone));
    await Promise.all(zones.map((zone: string) => this.addNode(pool, zone)));
    if (this.runsMetricsServer) await setMetricsDown(this.kube, false);
  }

  /** GKE does not look at disruption budgets here. */
  async removePool(pool: any): Promise<void> {
    const nodes = this.nodes.get(pool) ?? [];
    this.nodes.delete(pool);
    await Promise.all(nodes.map(({ name }) => this.kubelet.removeNode(name)));
    if (this.runsMetricsServer) await setMetricsDown(this.kube, this.kubelet.nodes().length === 0);
  }

  private addNode(pool: any, zone: string, shape = shapeOf(pool, zone)): Promise<void> {
    const nodes = this.nodes.get(pool)!;
    const name = `gke-${pool.name}-${zone}-${nodes.filter((node) => node.zone === zone).length}`;
    nodes.push({ name, zone });
    const readyAt = Date.now() + this.nodeDelayMs;
    const ready = this.nodeDelayMs === 0 || (() => Date.now() >= readyAt);
    const maxPods = Number(pool.maxPodsConstraint?.maxPodsPerNode ?? 110);
    return this.kubelet.addNode(name, { ...shape, maxPods, ready });
  }

  private expansions(): Offer[] {
    return [...this.nodes].flatMap(([pool, nodes]) => {
      const { enabled, maxNodeCount = 0, totalMaxNodeCount = 0 } = pool.autoscaling ?? {};
      const hasRoom = (zone: string) =>
        nodes.length < totalMaxNodeCount || nodes.filter((node) => node.zone === zone).length < maxNodeCount;
      const zones: string[] = enabled && this.running ? pool.locations.filter(hasRoom) : [];
      return zones.map((zone) => ({ ...shapeOf(pool, zone), launch: () => this.addNode(pool, zone) }));
    });
  }

  private get autoPool(): any {
    return [...this.nodes.keys()].find(({ name }) => name === this.provisioner?.name);
  }

  /** Auto-provisioning chooses a machine to suit the pod, and gives it any label whose key the pod tolerates. */
  private provisions({ spec }: KubeObject): Offer[] {
    if (!this.running || !this.cluster.autoscaling?.enableNodeAutoprovisioning) return [];
    const { name, grow } = this.provisioner!;
    const limits: any[] = (!this.cluster.autopilot?.enabled && this.cluster.autoscaling.resourceLimits) || [];
    const limit = (type: string) => Number(limits.find((one) => one.resourceType === type)?.maximum ?? Infinity);
    const size = {
      cpu: Math.min(LARGEST.cpu, limit("cpu")),
      memory: Math.min(LARGEST.memory, limit("memory") * GIB),
      gpus: limits.length === 0 || limits.some((one) => one.resourceType.startsWith("nvidia")) ? LARGEST.gpus : 0,
    };
    const chooses = (key: string) =>
      key !== POOL_LABEL &&
      (/(google\.com|gke\.io|kubernetes\.io)\//.test(key) || !!spec.tolerations?.some((one: any) => one.key === key));
    return this.cluster.locations.map((zone: string): Offer => {
      const launch = async (labels: Labels) => {
        if (!this.autoPool) await grow();
        await this.addNode(this.autoPool, zone, { labels, size });
      };
      return { labels: { [POOL_LABEL]: name, ...zoneLabels(zone) }, size, chooses, launch };
    });
  }
}

function zoneLabels(zone: string): Labels {
  return { [ZONE]: zone, "topology.gke.io/zone": zone, "topology.kubernetes.io/region": zone.replace(/-\w+$/, "") };
}

function shapeOf({ name, config }: any, zone: string): Shape {
  const { machineType, imageType, spot, accelerators, workloadMetadataConfig } = config;
  const [gpu] = accelerators ?? [];
  const gpus = gpu && gpu.acceleratorCount * (gpu.gpuSharingConfig?.maxSharedClientsPerGpu ?? 1);
  const labels = {
    ...config.labels,
    ...platformLabels(/^windows/i.test(imageType), /^[a-z]\da-/.test(machineType)),
    ...zoneLabels(zone),
    [POOL_LABEL]: name,
    [INSTANCE_TYPE]: machineType,
    "cloud.google.com/machine-family": machineType.split("-")[0],
    ...(spot && { "cloud.google.com/gke-spot": "true" }),
    ...(gpu && { "cloud.google.com/gke-accelerator": gpu.acceleratorType }),
    ...(workloadMetadataConfig?.mode !== "GCE_METADATA" && { "iam.gke.io/gke-metadata-server-enabled": "true" }),
  };
  const taints = (config.taints ?? []).map((taint: any) => ({ ...taint, effect: EFFECTS[taint.effect] }));
  // A GPU that is partitioned makes up to seven.
  return { labels, taints, size: gceSize(machineType, gpu?.gpuPartitionSize ? 7 * gpus : gpus) };
}
