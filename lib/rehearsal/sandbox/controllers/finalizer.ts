import type { KubeObject } from "../kube/api";
import type { KubeCluster } from "../kube/cluster";
import { Cache, keyOf, reconcile } from "../kube/reconciler";
import { Worker, type WorkerOptions } from "./worker";

export interface FinalizerOptions extends WorkerOptions {
  /** The collection across all namespaces, such as `/apis/example.com/v1/widgets`. Its CRD may come later. */
  readonly path: string;
  readonly finalizer: string;
  readonly accepts?: (object: KubeObject) => boolean;
  /** Runs once for each object, when its finalizer is on. */
  readonly onCreate?: (object: KubeObject) => unknown;
  /** Runs before the finalizer comes off. Return false to be asked again. */
  readonly onFinalize?: (object: KubeObject) => unknown;
  /** What to write to the status subresource after `onCreate`. */
  readonly status?: (object: KubeObject) => object;
}

/** A controller that owns something outside the cluster for each object, and guards it with a finalizer. */
export class FinalizerController {
  static async start(cluster: KubeCluster, options: FinalizerOptions): Promise<FinalizerController> {
    return new FinalizerController(cluster, options, new Worker(cluster, options));
  }

  readonly stop: () => Promise<void>;
  private readonly cache: Cache;
  private readonly owned = new Map<string, { name: string; reported: boolean }>();

  constructor(
    private readonly cluster: KubeCluster,
    private readonly options: FinalizerOptions,
    private readonly worker: Worker,
  ) {
    this.cache = Cache.of(cluster, options.path);
    this.stop = reconcile(cluster, this.cache, (object) => this.sync(object));
  }

  /** `Kind namespace/name` of each object that it has taken on and not finalized, even if the object is gone. */
  orphans(): string[] {
    return [...this.owned.values()].map(({ name }) => name).sort();
  }

  /** Keeps it from finalizing, all objects or some. Returns the release. */
  hold(applies?: (object: KubeObject) => boolean): () => void {
    return this.worker.hold(applies);
  }

  private async sync(object: KubeObject): Promise<void> {
    const { finalizer, accepts, onCreate, onFinalize, status } = this.options;
    const { uid, deletionTimestamp, finalizers = [] } = object.metadata;
    const name = `${object.kind} ${keyOf(object)}`;
    const guarded = finalizers.includes(finalizer);

    if (deletionTimestamp || (accepts && !accepts(object))) {
      if (!guarded || !this.worker.hasFinalized(object)) return;
      if (this.owned.has(uid)) {
        if ((await onFinalize?.(object)) === false) return;
        this.owned.delete(uid);
        this.cluster.timeline.record(`finalized ${name}`, object);
      }
      await this.cache.patch(object, { metadata: { finalizers: finalizers.filter((f: string) => f !== finalizer) } });
    } else if (!(guarded && this.owned.get(uid)?.reported) && this.worker.working) {
      if (!guarded) object = await this.cache.patch(object, { metadata: { finalizers: [...finalizers, finalizer] } });
      if (!this.owned.has(uid)) {
        this.owned.set(uid, { name, reported: false });
        this.cluster.timeline.record(`provisioned ${name}`, object);
        await onCreate?.(object);
      }
      if (status) await this.cache.patch(object, { status: status(object) }, "/status");
      this.owned.get(uid)!.reported = true;
    }
  }
}
