import type { KubeObject } from "./api";
import type { KubeCluster } from "./cluster";

export const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** Conditions outside the API, such as a test's predicates, are looked at this often. */
const TICK_MS = 250;

/** A collection, kept up to date by a watch that all stand-ins of one cluster share. */
export class Cache {
  private static readonly caches = new WeakMap<KubeCluster, Map<string, Cache>>();

  static of(cluster: KubeCluster, path: string): Cache {
    const caches = Cache.caches.get(cluster) ?? new Map<string, Cache>();
    Cache.caches.set(cluster, caches);
    if (!caches.has(path)) caches.set(path, new Cache(cluster, path));
    return caches.get(path)!;
  }

  readonly listeners = new Set<(removed?: KubeObject) => void>();
  private readonly objects = new Map<string, KubeObject>();
  private readonly gone = new Set<string>();

  private constructor(
    private readonly cluster: KubeCluster,
    readonly path: string,
  ) {
    const [, , group, ...rest] = path.split("?")[0].split("/");
    cluster.api.watch(
      path,
      (type, object) => (type === "DELETED" ? this.forget(object) : this.remember(object)),
      () => !!Cache.of(cluster, DEFINITIONS).get(`${rest.at(-1)}.${group}`),
    );
  }

  all(): KubeObject[] {
    return [...this.objects.values()];
  }

  /** By `namespace/name`, or by name alone for what has no namespace. */
  get(key: string): KubeObject {
    return this.objects.get(key);
  }

  pathOf({ metadata: { namespace, name } }: KubeObject): string {
    return `${namespace ? this.path.replace(/[^/]+$/, `namespaces/${namespace}/$&`) : this.path}/${name}`;
  }

  /** Fails with 409 if the object has changed, so that no stand-in acts on what it saw a moment ago. */
  async patch(object: KubeObject, patch: KubeObject, subresource = ""): Promise<KubeObject> {
    const metadata = { ...patch.metadata, resourceVersion: object.metadata.resourceVersion };
    return this.remember(await this.cluster.api.patch(this.pathOf(object) + subresource, { ...patch, metadata }));
  }

  /** Takes the answer to a write, which may be ahead of the watch. */
  remember(object: KubeObject): KubeObject {
    const known = this.objects.get(keyOf(object));
    const newer = !known || Number(object.metadata.resourceVersion) >= Number(known.metadata.resourceVersion);
    if (newer && !this.gone.has(object.metadata.uid)) this.objects.set(keyOf(object), object);
    for (const listener of this.listeners) listener();
    return object;
  }

  private forget(object: KubeObject): void {
    this.gone.add(object.metadata.uid);
    if (this.get(keyOf(object))?.metadata.uid === object.metadata.uid) this.objects.delete(keyOf(object));
    for (const listener of this.listeners) listener(object);
  }
}

export function keyOf({ metadata: { namespace, name } }: KubeObject): string {
  return namespace ? `${namespace}/${name}` : name;
}

/**
 * Runs `step` on each object of a collection after every change and on a slow tick, one pass at a time. Returns a
 * function that ends this. An error that is not the API's is a fault in the test, and `cluster.stop()` throws it.
 */
export function reconcile(cluster: KubeCluster, cache: Cache, step: (object: KubeObject) => unknown) {
  let pass: Promise<void> | undefined;
  let [dirty, stopped] = [false, false];
  let failure: unknown;
  const reported = new Set<string>();
  const onError = (error: any) => {
    if (error.status === 404 || error.status === 409 || reported.has(error.message)) return;
    reported.add(error.message);
    cluster.timeline.record(`stand-in error ${error.message}`);
    if (!error.status && !error.code) failure ??= error;
  };
  const run = async () => {
    while (dirty && !stopped) {
      await new Promise(setImmediate);
      dirty = false;
      const queue = cache.all().map(keyOf).values();
      const worker = async () => {
        for (const key of queue) {
          try {
            if (!stopped && cache.get(key)) await step(cache.get(key));
          } catch (error) {
            onError(error);
          }
        }
      };
      await Promise.all(Array.from({ length: 8 }, worker));
    }
    pass = undefined;
  };
  const wake = () => {
    dirty = true;
    pass ??= run();
  };
  const timer = setInterval(wake, TICK_MS);
  cache.listeners.add(wake);
  const stop = async () => {
    stopped = true;
    clearInterval(timer);
    cache.listeners.delete(wake);
    await pass;
    if (failure) throw failure;
  };
  cluster.onStop(stop);
  return stop;
}
