import type { EksStandIn } from "../../../lib/rehearsal/sandbox/aws/eks/cluster";
import type { WorkerOptions } from "../../../lib/rehearsal/sandbox/controllers/worker";
import type { KubeObject } from "../../../lib/rehearsal/sandbox/kube/api";
import type { KubeCluster } from "../../../lib/rehearsal/sandbox/kube/cluster";
import { Cache, reconcile } from "../../../lib/rehearsal/sandbox/kube/reconciler";
import type { Kubelet } from "../../../lib/rehearsal/sandbox/nodes/kubelet";
import { hasReadyPod, isReady } from "../../../lib/rehearsal/sandbox/nodes/pods";
import { VALUES } from "./charts";

/** Tests may change these at any time. */
export interface Knobs {
  /** How long a webhook stays silent after its pod has turned ready. */
  webhookDelayMs: number;
  /** How long a controller must work on an object to finalize it. */
  finalizeMs: number;
}

/** A cluster in the AWS stand-in, or any other, where there are no cloud permissions to lack. */
export type Host = EksStandIn | { readonly kube: KubeCluster; readonly kubelet: Kubelet };

/** What the stand-in controllers of one cluster share. */
export class Site {
  readonly kube: KubeCluster;
  readonly kubelet: Kubelet;
  readonly eks?: EksStandIn;
  private readonly owners: { orphans(): string[] }[] = [];

  constructor(
    host: Host,
    readonly knobs: Knobs,
  ) {
    ({ kube: this.kube, kubelet: this.kubelet } = host);
    this.eks = "podHasPermissions" in host ? host : undefined;
  }

  /** Whether the workload has a ready pod on a node and, on EKS, DNS and permission for that action. */
  works(app: string, action?: string): boolean {
    const runs = (name: string) => hasReadyPod(this.kube, { labels: { app: name } });
    if (!this.eks || !action) return runs(app);
    // The load balancer controller uses its node's resolver.
    const resolves = app === "aws-load-balancer-controller" || runs("coredns");
    return runs(app) && resolves && this.eks.podHasPermissions({ labels: { app } }, action);
  }

  /** Options for a controller that works under those conditions. */
  worker<T extends object>(app: string, action: string | undefined, options: T): T & WorkerOptions {
    const all = { ...options, works: () => this.works(app, action) };
    return Object.defineProperty(all, "finalizeMs", { get: () => this.knobs.finalizeMs });
  }

  /** The Helm values that a workload runs with. */
  values(app: string): any {
    return JSON.parse(this.kubelet.pods({ labels: { app } })[0]?.metadata.annotations[VALUES] ?? "{}");
  }

  all(path: string): KubeObject[] {
    return Cache.of(this.kube, path).all();
  }

  /** Gives each object of a collection the Ready condition, once `when` holds for it. */
  markReady(path: string, when: (object: KubeObject) => boolean): void {
    const cache = Cache.of(this.kube, path);
    const status = { conditions: [{ type: "Ready", status: "True" }] };
    reconcile(this.kube, cache, async (object) => {
      if (isReady(object) || !when(object)) return;
      await cache.patch(object, { status }, "/status");
      this.record(`ready ${object.kind} ${object.metadata.name}`);
    });
  }

  /** Runs `step` on every tick. */
  loop(step: () => unknown): void {
    const onlyOnce = (namespace: KubeObject) => namespace.metadata.name === "default" && step();
    reconcile(this.kube, Cache.of(this.kube, "/api/v1/namespaces"), onlyOnce);
  }

  record(event: string): void {
    this.kube.timeline.record(event);
  }

  track<T extends { orphans(): string[] }>(owner: T): T {
    this.owners.push(owner);
    return this.eks?.track(owner) ?? owner;
  }

  /** What would be left in the cloud if the cluster went now. */
  orphans(): string[] {
    return this.owners.flatMap((owner) => owner.orphans()).sort();
  }
}
