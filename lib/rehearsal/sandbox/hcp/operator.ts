import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "../kube/api";
import type { KubeCluster } from "../kube/cluster";
import { Cache, keyOf, reconcile } from "../kube/reconciler";
import { hasReadyPod } from "../nodes/pods";
import type { HcpApi, Pool } from "./api";

export const POOLS = "/apis/app.terraform.io/v1alpha2/agentpools";
const TOKENS = "/apis/app.terraform.io/v1alpha2/agenttokens";

/** Follows the real operator's reconcile loop, and works only while its pod is ready. */
export class HcpOperator {
  /** The last failure for each object, by `namespace/name`. */
  readonly errors = new Map<string, string>();
  idle = false;

  constructor(
    private readonly kube: KubeCluster,
    private readonly api: HcpApi,
    private readonly runs = () => hasReadyPod(kube, { labels: { app: "hcp-operator" } }),
  ) {
    this.watch(
      POOLS,
      "agentpool",
      (cache, object) => this.reconcilePool(cache, object),
      (object) => {
        const pool = api.pools.get(object.status?.agentPoolID);
        if (pool && object.spec.deletionPolicy === "destroy") api.deletePool(pool);
      },
    );
    this.watch(
      TOKENS,
      "agenttoken",
      (cache, object) => this.reconcileShare(cache, object),
      (object) => {
        if (object.spec.deletionPolicy !== "destroy") return;
        for (const { id } of object.status?.agentTokens ?? []) api.deleteToken(this.sharedPool(object), id);
      },
    );
  }

  private watch(
    path: string,
    kind: string,
    apply: (cache: Cache, object: KubeObject) => Promise<void>,
    finalize: (object: KubeObject) => void,
  ): void {
    const cache = Cache.of(this.kube, path);
    const secrets = Cache.of(this.kube, "/api/v1/secrets");
    const finalizer = `${kind}.app.terraform.io/finalizer`;
    reconcile(this.kube, cache, async (object) => {
      const { annotations, finalizers = [], deletionTimestamp, namespace } = object.metadata;
      if (this.idle || !this.runs()) return;
      if (annotations?.["app.terraform.io/paused"] === "true") return;
      if (!finalizers.includes(finalizer)) {
        return deletionTimestamp ? undefined : cache.patch(object, { metadata: { finalizers: [finalizer] } });
      }
      const { name, key } = object.spec.token.secretKeyRef;
      const token = Buffer.from(secrets.get(`${namespace}/${name}`)?.data?.[key] ?? "", "base64").toString();
      try {
        if (!this.api.accepts(token)) throw new Error("The API token is missing or not valid");
        if (!deletionTimestamp) return await apply(cache, object);
        finalize(object);
        await cache.patch(object, { metadata: { finalizers: [] } });
        this.kube.timeline.record(`finalized ${object.kind} ${object.metadata.name}`);
      } catch (error: any) {
        if (error.status) throw error;
        this.errors.set(keyOf(object), error.message);
      }
    });
  }

  private async reconcilePool(cache: Cache, object: KubeObject): Promise<void> {
    const { spec, status, metadata } = object;
    // There is no look-up by name, and no check that the ID fits the name.
    const pool = this.api.pools.get(status?.agentPoolID) ?? this.api.createPool(spec.name, spec.organization);
    if (metadata.generation !== status?.observedGeneration) pool.name = spec.name;
    const agentTokens = this.issue(pool, object);
    for (const id of [...pool.tokens.keys()]) {
      if (!agentTokens.some((token) => token.id === id)) this.api.deleteToken(pool, id);
    }
    const agents = spec.agentDeployment ? { agentDeploymentName: `agents-of-${metadata.name}` } : {};
    await this.report(cache, object, { agentPoolID: pool.id, agentTokens, ...agents });
  }

  private async reconcileShare(cache: Cache, object: KubeObject): Promise<void> {
    await this.report(cache, object, { agentTokens: this.issue(this.sharedPool(object), object) });
  }

  private sharedPool({ spec }: KubeObject): Pool {
    const pool = this.api.pools.get(spec.agentPool.id) ?? this.api.named(spec.agentPool.name, spec.organization);
    if (!pool) throw new Error("There is no such agent pool");
    return pool;
  }

  /** A token is kept only if the status has its ID. A matching name does not save it. */
  private issue(pool: Pool, { spec, status }: KubeObject): { name: string; id: string }[] {
    return spec.agentTokens.map(
      ({ name }: { name: string }) =>
        status?.agentTokens?.find((token: any) => token.name === name && pool.tokens.has(token.id)) ?? {
          name,
          id: this.api.createToken(pool, name),
        },
    );
  }

  private async report(cache: Cache, object: KubeObject, fields: object): Promise<void> {
    const status = { ...object.status, ...fields, observedGeneration: object.metadata.generation };
    if (!isDeepStrictEqual(status, object.status)) await cache.patch(object, { status }, "/status");
  }
}
