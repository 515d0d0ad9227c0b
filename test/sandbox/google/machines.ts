import { CloudController } from "../controllers/cloud";
import type { KubeCluster } from "../kube/cluster";
import { Kubelet } from "../nodes/kubelet";
import type { Compute } from "./compute";
import { EndpointGroups } from "./endpoint-groups";

const EFFECTS: Record<string, any> = {
  NO_SCHEDULE: "NoSchedule",
  PREFER_NO_SCHEDULE: "PreferNoSchedule",
  NO_EXECUTE: "NoExecute",
};

/** What runs behind one GKE cluster: its control plane, its nodes and the controllers that are built into it. */
export class Machines {
  static async start(kube: KubeCluster, compute: Compute): Promise<Machines> {
    const machines = new Machines(kube, await Kubelet.start(kube));
    const works = () => machines.running;
    machines.controller = await CloudController.start(kube, { works });
    machines.endpointGroups = await EndpointGroups.start(kube, works);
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
  private cluster?: any;
  private running = false;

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

  async boot(cluster: any): Promise<void> {
    [this.cluster, this.running] = [cluster, true];
    await this.kube.door.open();
  }

  async halt(): Promise<void> {
    this.running = false;
    await this.kube.door.close();
  }

  async addPool(pool: any): Promise<void> {
    const taints = (pool.config.taints ?? []).map((taint: any) => ({ ...taint, effect: EFFECTS[taint.effect] }));
    const add = ([name, zone]: string[]) => {
      const own = { "cloud.google.com/gke-nodepool": pool.name, "topology.kubernetes.io/zone": zone };
      return this.kubelet.addNode(name, { labels: { ...pool.config.labels, ...own }, taints });
    };
    await Promise.all(nodesOf(pool).map(add));
  }

  async removePool(pool: any): Promise<void> {
    await Promise.all(nodesOf(pool).map(([name]) => this.kubelet.removeNode(name)));
  }
}

/** The count is per zone, whatever the autoscaler's limits are. */
function nodesOf({ name, locations, initialNodeCount: length }: any): string[][] {
  return locations.flatMap((zone: string) => Array.from({ length }, (_, i) => [`gke-${name}-${zone}-${i}`, zone]));
}
