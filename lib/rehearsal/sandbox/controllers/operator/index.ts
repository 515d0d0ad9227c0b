import type { KubeObject } from "../../kube/api";
import type { KubeCluster } from "../../kube/cluster";
import { Cache, DEFINITIONS, reconcile } from "../../kube/reconciler";
import { Worker } from "../worker";
import { serveEndpoints } from "./endpoints";
import { collectionOf, OperatedKind, servedVersion } from "./kind";
import { Ownership } from "./ownership";
import { runningPodsOf } from "./pods";
import { operatorOf } from "./releases";

export { collectionOf, operatorFinalizer, servedVersion } from "./kind";
export { mayChange } from "./permissions";
export { releaseOf } from "./releases";

interface GenericOperatorsOptions {
  /**
   * The CRDs that an operator registers each time it starts, by the name of its Helm release.
   * @default - none
   */
  readonly registers?: Record<string, KubeObject[]>;
  /**
   * False for a CRD whose objects get no finalizer, such as one that another stand-in looks after.
   * @default - every kind that has an operator gets one
   */
  readonly finalizes?: (definition: KubeObject) => boolean;
  /**
   * How long an operator must work on an object to finalize it.
   * @default 500
   */
  readonly finalizeMs?: number;
}

/**
 * Plays the operator of every chart in a cluster, from what the chart declares. It answers webhooks and APIServices,
 * and holds a finalizer on the objects of the operator's kinds, all only while a pod of that operator runs.
 */
export class GenericOperators {
  static async start(cluster: KubeCluster, options: GenericOperatorsOptions = {}): Promise<GenericOperators> {
    return new GenericOperators(cluster, options);
  }

  private readonly definitions: Cache;
  private readonly ownership: Ownership;
  private readonly kinds = new Map<string, OperatedKind>();
  private readonly owned = new Map<string, string>();
  private readonly started = new Set<string>();

  private constructor(
    private readonly cluster: KubeCluster,
    private readonly options: GenericOperatorsOptions,
  ) {
    this.ownership = new Ownership(cluster);
    this.definitions = Cache.of(cluster, DEFINITIONS);
    this.definitions.listeners.add((removed) => removed && this.forget(removed));
    serveEndpoints(cluster);
    reconcile(cluster, this.definitions, (definition) => this.syncKind(definition));
    if (options.registers) reconcile(cluster, Cache.of(cluster, "/api/v1/nodes"), () => this.register());
  }

  /** The CRDs whose objects get a finalizer, from any operator or from that of one release. */
  operated(release?: string): KubeObject[] {
    const matches = (workload: KubeObject): boolean => !release || operatorOf(workload).endsWith(`/${release}`);
    return this.definitions.all().filter((definition) => this.operatorsOf(definition).some(matches));
  }

  /** Whether a pod of the operator of this CRD runs. */
  runs(crdName: string): boolean {
    const definition = this.definitions.get(crdName);
    return !!definition && this.operatorsOf(definition).some((one) => runningPodsOf(this.cluster, one).length > 0);
  }

  /** `Kind namespace/name` of each object that an operator has taken on and not finalized, even if it is gone. */
  orphans(): string[] {
    return [...this.owned.values()].sort();
  }

  private operatorsOf(definition: KubeObject): KubeObject[] {
    const finalized = servedVersion(definition) && (this.options.finalizes?.(definition) ?? true);
    return finalized ? this.ownership.operatorsOf(definition) : [];
  }

  private async syncKind(definition: KubeObject): Promise<void> {
    const { uid, name } = definition.metadata;
    if (this.operatorsOf(definition).length === 0) return;
    const known = this.kinds.get(uid);
    if (known && collectionOf(known.definition) === collectionOf(definition)) return known.sync();
    known?.stop();
    const worker = new Worker(this.cluster, { works: () => this.runs(name), finalizeMs: this.options.finalizeMs });
    this.kinds.set(uid, new OperatedKind(this.cluster, definition, worker, this.owned));
  }

  private forget({ metadata: { uid } }: KubeObject): void {
    this.kinds.get(uid)?.stop();
    this.kinds.delete(uid);
  }

  private async register(): Promise<void> {
    for (const workload of this.ownership.workloads()) {
      const operator = operatorOf(workload);
      const definitions = this.options.registers?.[operator.split("/")[1]];
      const pods = definitions ? runningPodsOf(this.cluster, workload) : [];
      if (pods.every(({ metadata }) => this.started.has(metadata.uid))) continue;
      for (const definition of definitions ?? []) {
        this.ownership.registered.set(definition.metadata.name, operator);
        await this.cluster.api.apply(definition, "operator");
      }
      for (const { metadata } of pods) this.started.add(metadata.uid);
    }
  }
}
