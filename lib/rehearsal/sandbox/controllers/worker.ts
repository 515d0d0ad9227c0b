import type { KubeObject } from "../kube/api";
import type { KubeCluster } from "../kube/cluster";
import { hasReadyPod, type PodSelector } from "../nodes/pods";

export interface WorkerOptions {
  /** It works only while such a pod is ready on a node. Without this it is built into the cloud. */
  readonly runsIn?: PodSelector;
  /** What else it needs in order to work, such as its IAM role or its egress. */
  readonly works?: () => boolean;
  /** How long it must work on an object to finalize it. 500 by default. */
  readonly finalizeMs?: number;
}

/** Decides when a stand-in controller may act. */
export class Worker {
  private readonly holds = new Set<(object: KubeObject) => boolean>();
  private readonly since = new Map<string, number>();

  constructor(
    private readonly cluster: KubeCluster,
    private readonly options: WorkerOptions,
  ) {
    // Starts the watches, so that the first question does not meet an empty cache.
    if (options.runsIn) hasReadyPod(cluster, options.runsIn);
  }

  get working(): boolean {
    const { runsIn, works } = this.options;
    return (!runsIn || hasReadyPod(this.cluster, runsIn)) && (!works || works());
  }

  /** Keeps it from finalizing, all objects or some. Returns the release. */
  hold(applies: (object: KubeObject) => boolean = () => true): () => void {
    const hold = (object: KubeObject) => applies(object);
    this.holds.add(hold);
    return () => void this.holds.delete(hold);
  }

  /** True once it has worked on the object for long enough, without a break. */
  hasFinalized(object: KubeObject): boolean {
    const { uid } = object.metadata;
    if (!this.working || [...this.holds].some((hold) => hold(object))) {
      this.since.delete(uid);
      return false;
    }
    if (!this.since.has(uid)) this.since.set(uid, Date.now());
    return Date.now() - this.since.get(uid)! >= (this.options.finalizeMs ?? 500);
  }
}
