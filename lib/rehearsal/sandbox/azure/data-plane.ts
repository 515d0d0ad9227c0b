import { CloudController } from "../controllers/cloud";
import type { KubeObject } from "../kube/api";
import { KubeCluster } from "../kube/cluster";
import { ExecPlugin, type ExecCall } from "../kube/exec-plugin";
import { autoscale, type Offer } from "../nodes/autoscaler";
import type { Shape } from "../nodes/demand";
import { drain } from "../nodes/drain";
import { Kubelet } from "../nodes/kubelet";
import { INSTANCE_TYPE, platformLabels, type Taint, ZONE } from "../nodes/machine";
import { azureSize } from "../nodes/machine-types";
import { runKarpenter } from "../nodes/node-pools";
import { isDaemon, isReady } from "../nodes/pods";
import { AddOns } from "./add-ons";
import { hasRole } from "./authorization";
import { principalOf } from "./cluster-rules";
import { provisionsNodes } from "./feature-rules";
import { DEPLOYER_ID } from "./sign-in";
import { ArmError, type Resource, sameId, type Store } from "./store";

const SERVER_ID = "6dae42f8-4368-4678-94ff-3960e28e3630";
export const ENTRA_TOKEN = "entra-token-of-the-deployer";
const LOCAL_USER = "masterclient";
const POOL_LABEL = "kubernetes.azure.com/agentpool";

/** Node auto-provisioning comes with this one. */
const DEFAULT_POOL = { metadata: { name: "default" }, spec: {} };

const base64 = (text: string) => Buffer.from(text).toString("base64");

/** What a managed cluster hands out and runs. */
export interface DataPlane {
  /** As in a kubeconfig. */
  readonly endpoint: object;
  readonly localAccount: object;
  open(cluster: Resource): Promise<void>;
  close(cluster: Resource): Promise<void>;
  scale(cluster: Resource, pool: Resource, count: number): Promise<void>;
  /** Evicts the pool's pods, and throws if a budget holds one for too long. */
  drain(pool: Resource): Promise<void>;
  rolesChanged(): void;
}

/** For scenarios that never call Kubernetes. Any number of clusters may share it. */
export function noDataPlane(server: () => string, ca: string): DataPlane {
  const nothing = async () => {};
  return {
    get endpoint() {
      return { server: server(), "certificate-authority-data": base64(ca) };
    },
    localAccount: { token: "unused" },
    open: nothing,
    close: nothing,
    scale: nothing,
    drain: nothing,
    rolesChanged: nothing,
  };
}

/** A real API server behind one managed cluster at a time, with AKS's nodes, sign-in and load balancers. */
export class Kubernetes implements DataPlane {
  static async start(store: Store, sealed?: boolean): Promise<Kubernetes> {
    const plane = new Kubernetes(store);
    const authenticate = (token: string) =>
      token === ENTRA_TOKEN && plane.cluster?.properties.aadProfile ? { name: DEPLOYER_ID } : undefined;
    const kube = (plane.kube = await KubeCluster.start({
      timeline: store.timeline,
      open: false,
      authenticate,
      sealed,
    }));
    kube.door.intercept = ({ user }) =>
      user === LOCAL_USER && plane.cluster?.properties.disableLocalAccounts ? 401 : undefined;
    plane.kubelet = await Kubelet.start(kube);
    autoscale(kube, () => plane.expansions());
    runKarpenter(kube, plane.kubelet, () => kube.door.isOpen && !!plane.cluster && provisionsNodes(plane.cluster), [
      DEFAULT_POOL,
    ]);
    plane.cloud = await CloudController.start(kube, { accepts: (object) => plane.mayBalance(object) });
    plane.addOns = new AddOns(kube, plane.kubelet, store, () => plane.cluster);
    plane.kubelogin = await ExecPlugin.start({ names: ["kubelogin"], token: kubelogin });
    kube.onStop(plane.kubelogin.stop);
    kube.onStop(() => (clearTimeout(plane.propagation), plane.permissions));
    const { certificate, key } = kube.clientCertificate(LOCAL_USER, { groups: ["system:masters"] });
    plane.localAccount = { "client-certificate-data": base64(certificate), "client-key-data": base64(key) };
    return plane;
  }

  kube!: KubeCluster;
  kubelet!: Kubelet;
  cloud!: CloudController;
  addOns!: AddOns;
  kubelogin!: ExecPlugin;
  localAccount!: Record<string, string>;
  /** How long a role takes to reach the API server, and a new node to turn Ready. */
  accessDelayMs = 3_000;
  nodeDelayMs = 0;
  /** Stands in for a pool's drain timeout. */
  drainPatienceMs = 30_000;
  private readonly deleting = new WeakSet<Resource>();
  private clusterId?: string;
  private propagation?: NodeJS.Timeout;
  private permissions = Promise.resolve(false);
  private readonly refused = new Set<string>();

  private constructor(private readonly store: Store) {}

  get endpoint(): object {
    return { server: this.kube.host, "certificate-authority-data": base64(this.kube.caCertificate) };
  }

  async open(cluster: Resource): Promise<void> {
    this.claim(cluster);
    await this.addOns.install(cluster);
    await this.kube.door.open();
  }

  async close(cluster: Resource): Promise<void> {
    if (!sameId(cluster.id, this.clusterId)) return;
    await this.kube.door.close();
    for (const node of this.kubelet.nodes()) await this.kubelet.removeNode(node.metadata.name);
    this.clusterId = undefined;
  }

  async scale(cluster: Resource, pool: Resource, count: number): Promise<void> {
    this.claim(cluster);
    const { length } = this.nodesOf(pool);
    const readyAt = Date.now() + this.nodeDelayMs;
    const ready = (node: KubeObject) => Date.now() >= readyAt && this.hasCni(node);
    const nodeName = (index: number) => `aks-${pool.name}-${index}`;
    const { maxPods } = pool.properties;
    for (let index = length; index < count; index++)
      await this.kubelet.addNode(nodeName(index), { ...shapeOf(cluster, pool, index), maxPods, ready });
    for (let index = count; index < length; index++) await this.kubelet.removeNode(nodeName(index));
  }

  /** The provider does not send `ignore-pod-disruption-budget` (hashicorp/terraform-provider-azurerm#30294). */
  async drain(pool: Resource): Promise<void> {
    this.deleting.add(pool);
    const held = await drain(this.kube, this.nodesOf(pool), this.drainPatienceMs);
    if (!held) return;
    this.deleting.delete(pool);
    throw new ArmError("PodDrainFailure", `A disruption budget holds ${held}.`);
  }

  /** A role reaches the API server some time after Resource Manager has confirmed it. */
  rolesChanged(): void {
    clearTimeout(this.propagation);
    const sync = async (had: boolean) => {
      const { id, properties } = this.cluster ?? {};
      const role = "Azure Kubernetes Service RBAC Cluster Admin";
      const has = !!properties?.aadProfile?.enableAzureRBAC && hasRole(this.store, DEPLOYER_ID, role, id);
      if (has !== had) await (has ? this.kube.grant(DEPLOYER_ID) : this.kube.revoke(DEPLOYER_ID));
      return has;
    };
    this.propagation = setTimeout(() => (this.permissions = this.permissions.then(sync)), this.accessDelayMs);
  }

  private get cluster(): Resource | undefined {
    return this.store.get(this.clusterId);
  }

  private nodesOf({ name }: Resource): string[] {
    return this.kubelet.nodes().flatMap(({ metadata }) => (metadata.labels[POOL_LABEL] === name ? metadata.name : []));
  }

  /** The scale set chooses the zone, so a pod that needs one may take several new nodes. */
  private expansions(): Offer[] {
    const { cluster } = this;
    return (cluster ? this.store.all("agentPools", cluster.id) : []).flatMap((pool) => {
      const { enableAutoScaling, count, maxCount, availabilityZones } = pool.properties;
      const isResting = !this.deleting.has(pool) && this.nodesOf(pool).length === count;
      if (!enableAutoScaling || count >= maxCount || !isResting) return [];
      const launch = () => this.scale(cluster!, pool, ++pool.properties.count);
      return Array.from({ length: availabilityZones?.length || 1 }, (_, i) => ({
        ...shapeOf(cluster!, pool, i),
        launch,
      }));
    });
  }

  private claim({ id }: Resource): void {
    if (!sameId((this.clusterId ??= id), id)) throw new ArmError("QuotaExceeded", "The sandbox has one API server.");
  }

  /** With no managed CNI, any DaemonSet on the host's network that is ready on the node counts as one. */
  private hasCni(node: KubeObject): boolean {
    if (this.cluster?.properties.networkProfile.networkPlugin !== "none") return true;
    const isAgent = (pod: KubeObject) =>
      pod.spec.nodeName === node.metadata.name && pod.spec.hostNetwork && isDaemon(pod);
    return this.kubelet.pods().some((pod) => isAgent(pod) && isReady(pod));
  }

  /** A load balancer joins the nodes' subnets, under the control plane's identity. */
  private mayBalance({ kind, metadata, spec }: KubeObject): boolean {
    const cluster = this.cluster;
    if (!cluster || kind !== "Service" || spec.type !== "LoadBalancer") return false;
    const subnets = this.store.all("agentPools", cluster.id).flatMap((pool) => pool.properties.vnetSubnetID ?? []);
    const denied = subnets.find(
      (id) => !hasRole(this.store, principalOf(this.store, cluster), "Network Contributor", id),
    );
    if (denied && !this.refused.has(metadata.uid)) {
      this.refused.add(metadata.uid);
      this.store.record(`refused LinkedAuthorizationFailed Service ${metadata.namespace}/${metadata.name}`, denied);
    }
    return !denied;
  }
}

function kubelogin({ args }: ExecCall): string {
  const flag = (name: string) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
  if (args[0] !== "get-token" || flag("--server-id") !== SERVER_ID) throw new Error("The server ID is not AKS's.");
  if (["devicecode", "interactive", undefined].includes(flag("--login")))
    throw new Error("Nobody is there to sign in.");
  return ENTRA_TOKEN;
}

function shapeOf({ location }: Resource, { name, properties }: Resource, index: number): Shape {
  const { vmSize, osType, mode = "User" } = properties;
  const zones: string[] = [...(properties.availabilityZones ?? [])].sort();
  const zone = zones.length > 0 ? `${location}-${zones[index % zones.length]}` : undefined;
  const labels = {
    ...properties.nodeLabels,
    ...platformLabels(osType === "Windows", /^Standard_[A-Z]+\d+p/i.test(vmSize)),
    [ZONE]: zone ?? "0",
    "topology.disk.csi.azure.com/zone": zone ?? "",
    [POOL_LABEL]: name,
    agentpool: name,
    "kubernetes.azure.com/mode": mode.toLowerCase(),
    ...(vmSize && { [INSTANCE_TYPE]: vmSize }),
    ...(/^Standard_N/i.test(vmSize) && { "kubernetes.azure.com/accelerator": "nvidia" }),
  };
  return { labels, taints: (properties.nodeTaints ?? []).map(parseTaint), size: azureSize(vmSize) };
}

function parseTaint(text: string): Taint {
  const [, key, value, effect] = /^([^=:]+)=?([^:]*):(\w+)$/.exec(text)!;
  return { key, value, effect } as Taint;
}
