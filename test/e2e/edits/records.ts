/** What the library remembers in the cluster: each stack's record, or an earlier release's ledger. */
import type { KubeObject } from "../../sandbox";
import type { Deployment, Site } from "./site";

/** The live markers of the app's stacks. */
export function markersOf(site: Site, app: Deployment): Promise<KubeObject[]> {
  return configMaps(site, app, /^kube-lifecycle-$/, (own, live) => own.name === live.name);
}

export async function loseRecords(site: Site, app: Deployment): Promise<void> {
  const { api } = site.kube;
  for (const record of await recordsOf(site, app)) await api.delete(await api.pathOf(record));
}

/** Returns a function that puts the records back as they are now. */
export async function backUpRecords(site: Site, app: Deployment): Promise<() => Promise<void>> {
  const saved = await recordsOf(site, app);
  return async () => {
    const since = await recordsOf(site, app);
    for (const record of saved) {
      // Terraform gives a lost ledger a successor with another name.
      const { generateName } = record.metadata;
      const { name } = (since.find((one) => generateName && one.metadata.generateName === generateName) ?? record)
        .metadata;
      await restore(site, { ...record, metadata: { ...record.metadata, name } });
    }
  };
}

/** Creates an object anew from a copy, as a backup tool does. It gets another UID. */
export async function restore({ kube: { api } }: Site, copy: KubeObject): Promise<void> {
  const { name, generateName, namespace, labels, annotations } = copy.metadata;
  await api.delete(await api.pathOf(copy));
  await api.create({ ...copy, metadata: { name, generateName, namespace, labels, annotations } });
}

async function recordsOf(site: Site, app: Deployment): Promise<KubeObject[]> {
  return [
    ...(await configMaps(site, app, /^kube-lifecycle-$/, (own, live) => `${own.name}-record` === live.name)),
    ...(await configMaps(site, app, /^lifecycle-ledger-/, (own, live) => own.generate_name === live.generateName)),
  ];
}

/** Other apps share the cluster, so the app's state says which are its own. */
async function configMaps(site: Site, app: Deployment, prefix: RegExp, matches: (own: any, live: any) => boolean) {
  const own = app.project.stacks
    .flatMap(({ state }) => state?.resources ?? [])
    .filter(({ type }) => type === "kubernetes_config_map_v1")
    .flatMap(({ instances }) => instances.flatMap(({ attributes }) => attributes.metadata ?? []))
    .filter((metadata) => prefix.test(metadata.generate_name));
  return (await site.kube.api.list("/api/v1/configmaps"))
    .filter(({ metadata }) => own.some((one) => one.namespace === metadata.namespace && matches(one, metadata)))
    .map((found): KubeObject => ({ apiVersion: "v1", kind: "ConfigMap", ...found }));
}
