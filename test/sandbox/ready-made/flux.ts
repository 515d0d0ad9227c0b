import { gzipSync } from "node:zlib";
import { Cache, type KubeObject, reconcile } from "..";
import type { Site } from "./site";

const FINALIZER = "finalizers.fluxcd.io";
const KUSTOMIZATIONS = "/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations";
const RELEASES = "/apis/helm.toolkit.fluxcd.io/v2/helmreleases";
const SOURCES = "/apis/source.toolkit.fluxcd.io/v1";

/** What each folder of Git, and each chart, holds. A chart's delete hook is a Job with Helm's annotation. */
export type Repository = Record<string, KubeObject[]>;

const isHook = ({ metadata }: KubeObject) => !!metadata.annotations?.["helm.sh/hook"];
const isExcluded = (object?: KubeObject) =>
  object?.metadata.annotations?.["kustomize.toolkit.fluxcd.io/reconcile"] === "disabled";

/**
 * Follows kustomize-controller and helm-controller: a running object puts back what is missing, a deleted one prunes
 * unless it is suspended, and either way it loses its finalizer. Records `flux applied|pruned|hook <Kind> <name>` and
 * `flux finalized <Kind> <name>`.
 */
export function startFlux(site: Site, repository: Repository): void {
  const { api } = site.kube;
  const record = (what: string, { kind, metadata }: KubeObject) => site.record(`flux ${what} ${kind} ${metadata.name}`);
  const contentsOf = ({ spec }: KubeObject) => repository[spec.path ?? spec.chart.spec.chart] ?? [];
  const chartOf = ({ metadata: { name, namespace } }: KubeObject) => ({
    ...{ apiVersion: "source.toolkit.fluxcd.io/v1", kind: "HelmChart" },
    metadata: { name: `${namespace}-${name}`, namespace },
  });

  const apply = async (owner: KubeObject, cache: Cache) => {
    const isRelease = owner.kind === "HelmRelease";
    const objects = contentsOf(owner).filter((one) => !isHook(one));
    if (!owner.status) {
      const { name, namespace } = owner.metadata;
      if (isRelease) await api.apply(helmRecord(owner, contentsOf(owner).filter(isHook)));
      const inventory = { entries: objects.map((one) => ({ id: idOf(one), v: "v1" })) };
      const status = { inventory, ...(isRelease && { storageNamespace: namespace, history: [{ name }] }) };
      await cache.patch(owner, { status }, "/status");
    }
    for (const object of owner.spec.kubeConfig ? [] : [...objects, ...(isRelease ? [chartOf(owner)] : [])]) {
      const live = await api.get(await api.pathOf(object));
      const isResumed = object.spec?.suspend === false && live?.spec.suspend;
      if (live && (!isResumed || isExcluded(live))) continue;
      await (live ? api.patch(await api.pathOf(object), { spec: { suspend: false } }) : api.create(object));
      record("applied", object);
    }
  };

  const prune = async (owner: KubeObject) => {
    const isRelease = owner.kind === "HelmRelease";
    if (!isRelease && !owner.spec.prune) return;
    for (const object of [...contentsOf(owner), ...(isRelease ? [chartOf(owner)] : [])]) {
      const path = await api.pathOf(object);
      if (!isRelease && isExcluded(await api.get(path))) continue;
      if (!isHook(object)) await api.delete(path);
      record(isHook(object) ? "hook" : "pruned", object);
    }
  };

  for (const path of [KUSTOMIZATIONS, RELEASES, `${SOURCES}/gitrepositories`, `${SOURCES}/helmcharts`]) {
    const cache = Cache.of(site.kube, path);
    reconcile(site.kube, cache, async (object) => {
      const { deletionTimestamp, finalizers = [] } = object.metadata;
      const deploys = !path.startsWith(SOURCES) && !object.spec.suspend;
      if (!site.works("flux")) return;
      if (!deletionTimestamp) {
        if (!finalizers.includes(FINALIZER)) await cache.patch(object, { metadata: { finalizers: [FINALIZER] } });
        else if (deploys) await apply(object, cache);
      } else if (finalizers.includes(FINALIZER)) {
        if (deploys) await prune(object);
        await cache.patch(object, { metadata: { finalizers: finalizers.filter((one: string) => one !== FINALIZER) } });
        record("finalized", object);
      }
    });
  }
}

function idOf({ apiVersion, kind, metadata: { namespace = "", name } }: KubeObject): string {
  return [namespace, name, apiVersion.includes("/") ? apiVersion.split("/")[0] : "", kind].join("_");
}

function helmRecord({ metadata: { name, namespace } }: KubeObject, jobs: KubeObject[]): KubeObject {
  const hooks = jobs.map(({ kind, metadata }) => ({ kind, events: [metadata.annotations["helm.sh/hook"]] }));
  const release = gzipSync(JSON.stringify({ version: 1, hooks })).toString("base64");
  const labels = { owner: "helm", name, version: "1", status: "deployed" };
  const metadata = { name: `sh.helm.release.v1.${name}.v1`, namespace, labels };
  return { apiVersion: "v1", kind: "Secret", metadata, stringData: { release } };
}
