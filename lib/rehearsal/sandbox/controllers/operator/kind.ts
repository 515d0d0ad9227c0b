import type { KubeObject } from "../../kube/api";
import type { KubeCluster } from "../../kube/cluster";
import { keyOf } from "../../kube/reconciler";
import type { Worker } from "../worker";

/** The finalizer that the stand-in puts on the objects of a CRD. */
export function operatorFinalizer(definition: KubeObject): string {
  return `${definition.spec.group}/stand-in`;
}

/** The stored version if it is served, because reading that needs no conversion webhook. */
export function servedVersion({ spec: { versions } }: KubeObject): KubeObject {
  const served: KubeObject[] = versions.filter((version: KubeObject) => version.served);
  return served.find((version) => version.storage) ?? served[0];
}

/** The path of a CRD's objects, in one namespace or in all. */
export function collectionOf(definition: KubeObject, namespace?: string): string {
  const { group, names } = definition.spec;
  return `/apis/${group}/${servedVersion(definition).name}/${namespace ? `namespaces/${namespace}/` : ""}${names.plural}`;
}

/**
 * Holds a finalizer on the objects of one custom kind. Unlike a `FinalizerController` it has no timer, and its watch
 * ends with the CRD, because a chart may bring a hundred kinds.
 */
export class OperatedKind {
  readonly stop: () => void;
  private readonly objects = new Map<string, KubeObject>();

  constructor(
    private readonly cluster: KubeCluster,
    readonly definition: KubeObject,
    private readonly worker: Worker,
    /** The name of each object that is taken on and not finalized, by UID. */
    private readonly owned: Map<string, string>,
  ) {
    this.stop = cluster.api.watch(collectionOf(definition), (type, object) => {
      if (type === "DELETED") this.objects.delete(object.metadata.uid);
      else this.objects.set(object.metadata.uid, object);
    });
  }

  async sync(): Promise<void> {
    const results = await Promise.allSettled([...this.objects.values()].map((object) => this.syncObject(object)));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  private async syncObject(object: KubeObject): Promise<void> {
    const { uid, deletionTimestamp } = object.metadata;
    const finalizers: string[] = object.metadata.finalizers ?? [];
    const finalizer = operatorFinalizer(this.definition);
    const name = `${object.kind} ${keyOf(object)}`;
    if (!finalizers.includes(finalizer)) {
      if (deletionTimestamp || !this.worker.working) return;
      await this.setFinalizers(object, [...finalizers, finalizer]);
      if (!this.owned.has(uid)) this.cluster.timeline.record(`provisioned ${name}`, object);
      this.owned.set(uid, name);
    } else if (deletionTimestamp && this.worker.hasFinalized(object)) {
      if (this.owned.delete(uid)) this.cluster.timeline.record(`finalized ${name}`, object);
      const others = finalizers.filter((other) => other !== finalizer);
      await this.setFinalizers(object, others);
    }
  }

  private setFinalizers({ metadata }: KubeObject, finalizers: string[]): Promise<KubeObject> {
    const path = `${collectionOf(this.definition, metadata.namespace)}/${metadata.name}?fieldManager=operator`;
    return this.cluster.api.patch(path, { metadata: { finalizers, resourceVersion: metadata.resourceVersion } });
  }
}
