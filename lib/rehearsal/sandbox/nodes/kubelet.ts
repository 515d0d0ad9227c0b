import type { KubeObject } from "../kube/api";
import type { KubeCluster } from "../kube/cluster";
import { Cache, keyOf, reconcile } from "../kube/reconciler";
import { waitFor } from "../support/wait";
import { Configuration } from "./configuration";
import { allocatable, defaultLabels, LARGEST, NOT_READY, type Size, type Taint } from "./machine";
import { reportFor } from "./node-plugins";
import {
  endsByItself,
  hasReadyPod,
  isReady,
  podStatus,
  type PodSelector,
  refusalOf,
  selects,
  stateOf,
  waitingStatus,
} from "./pods";

/** A fixed state, or a condition: the node turns Ready when that first holds, and stays so. */
type Readiness = boolean | ((node: KubeObject) => boolean | Promise<boolean>);

export interface NodeOptions {
  readonly labels?: Record<string, string>;
  readonly taints?: Taint[];
  readonly ready?: Readiness;
  /** Laid over the node's metadata, for finalizers, annotations or an owner. */
  readonly metadata?: object;
  readonly providerId?: string;
  /** By default larger than any pod needs, with no GPU. */
  readonly size?: Size;
  /** How many pods it has room for. 1,000 by default. */
  readonly maxPods?: number;
}

/**
 * Stands in for the kubelet of every node. No container runs. Nothing is evicted for a `NoExecute` taint, CronJobs do not
 * run, and dynamic resource claims are ignored.
 */
export class Kubelet {
  static async start(cluster: KubeCluster): Promise<Kubelet> {
    return new Kubelet(cluster);
  }

  readonly configuration: Configuration;
  private readonly nodeCache: Cache;
  private readonly podCache: Cache;
  private readonly refusals = new Map<string, string>();
  private readonly readiness = new Map<string, Readiness>();
  private readonly holds = new Set<(pod: KubeObject) => boolean>();
  private addresses = 0;

  private constructor(private readonly cluster: KubeCluster) {
    this.configuration = new Configuration(cluster);
    this.nodeCache = Cache.of(cluster, "/api/v1/nodes");
    this.podCache = Cache.of(cluster, "/api/v1/pods");
    this.nodeCache.listeners.add((removed) => removed && this.record("node removed", removed));
    this.podCache.listeners.add((removed) => removed && this.record("pod removed", removed));
    reconcile(cluster, this.nodeCache, (node) => this.syncNode(node));
    reconcile(cluster, this.podCache, (pod) => this.syncPod(pod));
  }

  /** Registers a node. With a fixed state, it returns once the node is in it. */
  async addNode(name: string, options: NodeOptions = {}): Promise<void> {
    const { taints = [], ready = true } = options;
    const labels = { ...defaultLabels(name), ...options.labels };
    const capacity = allocatable(options.size ?? { ...LARGEST, gpus: 0 }, options.maxPods ?? 1000);
    this.readiness.delete(name);
    const node = await this.cluster.api.create({
      apiVersion: "v1",
      kind: "Node",
      metadata: { name, labels, ...options.metadata },
      spec: { taints: [...taints, NOT_READY], providerID: options.providerId },
      status: { capacity, allocatable: capacity, conditions: [readyCondition(false)] },
    });
    this.record("node added", this.nodeCache.remember(node));
    await this.setReady(name, ready);
  }

  async setReady(name: string, ready: Readiness = true): Promise<void> {
    if (!this.nodeCache.get(name)) throw new Error(`There is no node ${name}.`);
    this.readiness.set(name, ready);
    if (typeof ready !== "boolean") return;
    await waitFor(`node ${name} to change its state`, () => {
      const node = this.nodeCache.get(name);
      return !node || this.readiness.get(name) !== ready || (isReady(node) === ready && isTainted(node) !== ready);
    });
  }

  /** The machine is gone, whatever finalizers its Node has. Its pods follow. */
  async removeNode(name: string): Promise<void> {
    const path = `/api/v1/nodes/${name}`;
    await this.cluster.api.delete(path);
    if (await this.cluster.api.get(path)) await this.cluster.api.patch(path, { metadata: { finalizers: null } });
    await waitFor(`node ${name} to go`, () => !this.nodeCache.get(name));
  }

  /** Keeps the pods unready and their Jobs running. Returns the release. */
  hold(pods: PodSelector | ((pod: KubeObject) => boolean)) {
    const hold = (pod: KubeObject) => (typeof pods === "function" ? pods(pod) : selects(pods, pod));
    this.holds.add(hold);
    return () => void this.holds.delete(hold);
  }

  nodes(): KubeObject[] {
    return this.nodeCache.all();
  }

  pods(selector: PodSelector = {}): KubeObject[] {
    return this.podCache.all().filter((pod) => selects(selector, pod));
  }

  hasReadyPod(selector: PodSelector): boolean {
    return hasReadyPod(this.cluster, selector);
  }

  private async syncNode(node: KubeObject): Promise<void> {
    const wanted = this.readiness.get(node.metadata.name);
    if (wanted === undefined) return;
    const ready = typeof wanted === "boolean" ? wanted : isReady(node) || !!(await wanted(node));
    if (ready !== isReady(node)) {
      node = await this.nodeCache.patch(node, { status: { conditions: [readyCondition(ready)] } }, "/status");
      this.record(ready ? "node ready" : "node unready", node);
    }
    if (isTainted(node) === ready) {
      const others = (node.spec.taints ?? []).filter(({ key }: Taint) => key !== NOT_READY.key);
      await this.nodeCache.patch(node, { spec: { taints: ready ? others : [...others, NOT_READY] } });
    }
  }

  private async syncPod(pod: KubeObject): Promise<void> {
    const { deletionTimestamp, deletionGracePeriodSeconds, uid } = pod.metadata;
    if (deletionTimestamp && !deletionGracePeriodSeconds) return;
    if (!pod.spec.nodeName) return this.awaitScheduler(pod);

    const node = this.nodeCache.get(pod.spec.nodeName);
    if (!node || deletionTimestamp) {
      // The watch may not have shown a new node yet.
      if (!node && (await this.cluster.api.get(`/api/v1/nodes/${pod.spec.nodeName}`))) return;
      return this.cluster.api.delete(this.podCache.pathOf(pod), { gracePeriodSeconds: 0, preconditions: { uid } });
    }

    const current = stateOf(pod);
    if (current === "completed" || (!current && !canRun(pod, node))) return;
    if (!current && !(await this.mayStart(pod))) return;
    const isHeld = [...this.holds].some((hold) => hold(pod));
    const state = isHeld || !canRun(pod, node) ? "unready" : endsByItself(pod) ? "completed" : "ready";
    if (state === current) return;
    const address = `10.244.${(++this.addresses >> 8) & 255}.${this.addresses & 255}`;
    this.record(`pod ${state}`, await this.podCache.patch(pod, { status: podStatus(pod, state, address) }, "/status"));
  }

  private async mayStart(pod: KubeObject): Promise<boolean> {
    const lack = await this.configuration.lackOf(pod);
    if (!lack) await this.configuration.authors.witness(pod);
    else if (pod.status.containerStatuses?.[0].state.waiting?.message !== lack.message) {
      this.record("pod blocked", await this.podCache.patch(pod, { status: waitingStatus(pod, lack) }, "/status"));
    }
    return !lack;
  }

  private async awaitScheduler(pod: KubeObject): Promise<void> {
    this.cluster.controlPlane.ensureScheduler(pod.spec.schedulerName);
    const refusal = refusalOf(pod);
    if (!refusal || this.refusals.get(pod.metadata.uid) === refusal) return;
    await reportFor(this.cluster, refusal);
    this.refusals.set(pod.metadata.uid, refusal);
    this.record("pod unschedulable", pod);
  }

  private record(event: string, object: KubeObject): void {
    this.cluster.timeline.record(`${event} ${keyOf(object)}`, object);
  }
}

/** A node that is not Ready lacks a pod network, which a pod on the host's network does not need. */
function canRun(pod: KubeObject, node: KubeObject): boolean {
  return isReady(node) || pod.spec.hostNetwork === true;
}

function isTainted(node: KubeObject): boolean {
  return (node.spec.taints ?? []).some(({ key }: Taint) => key === NOT_READY.key);
}

function readyCondition(ready: boolean): object {
  const now = new Date().toISOString();
  const message = "container runtime network not ready: cni plugin not initialized";
  const state = ready
    ? { status: "True", reason: "KubeletReady" }
    : { status: "False", reason: "KubeletNotReady", message };
  return { type: "Ready", ...state, lastHeartbeatTime: now, lastTransitionTime: now };
}
