/** What the library remembers in the cluster: annotations on each stack's marker, or an earlier release's ledger. */
import type { KubeObject } from "../../sandbox";
import type { Deployment, Site } from "./site";

const RECORD = "record.kube-lifecycle/";

/** The live markers of the app's stacks. */
export function markersOf(site: Site, app: Deployment): Promise<KubeObject[]> {
  return configMaps(site, app, /^kube-lifecycle-$/, "name");
}

export async function loseRecords(site: Site, app: Deployment): Promise<void> {
  const { api } = site.kube;
  for (const ledger of await ledgersOf(site, app)) await api.delete(await api.pathOf(ledger));
  for (const marker of await markersOf(site, app)) await setRecords(site, marker, {});
}

/** Returns a function that puts the records back as they are now. */
export async function backUpRecords(site: Site, app: Deployment): Promise<() => Promise<void>> {
  const [ledgers, markers] = [await ledgersOf(site, app), await markersOf(site, app)];
  return async () => {
    const since = await ledgersOf(site, app);
    for (const ledger of ledgers) {
      // Terraform gives a lost ledger a successor with another name.
      const { name } = (since.find((one) => one.metadata.generateName === ledger.metadata.generateName) ?? ledger)
        .metadata;
      await restore(site, { ...ledger, metadata: { ...ledger.metadata, name } });
    }
    for (const marker of await markersOf(site, app)) {
      const saved = markers.find(({ data }) => data.stack === marker.data.stack);
      if (saved) await setRecords(site, marker, recordsOn(saved));
    }
  };
}

/** Creates an object anew from a copy, as a backup tool does. It gets another UID. */
export async function restore({ kube: { api } }: Site, copy: KubeObject): Promise<void> {
  const { name, generateName, namespace, labels, annotations } = copy.metadata;
  await api.delete(await api.pathOf(copy));
  await api.create({ ...copy, metadata: { name, generateName, namespace, labels, annotations } });
}

function ledgersOf(site: Site, app: Deployment): Promise<KubeObject[]> {
  return configMaps(site, app, /^lifecycle-ledger-/, "generateName");
}

/** Other apps share the cluster, so the app's state says which are its own. */
async function configMaps(site: Site, app: Deployment, prefix: RegExp, by: "name" | "generateName") {
  const own = app.project.stacks
    .flatMap(({ state }) => state?.resources ?? [])
    .filter(({ type }) => type === "kubernetes_config_map_v1")
    .flatMap(({ instances }) => instances.flatMap(({ attributes }) => attributes.metadata ?? []))
    .map(({ namespace, name, generate_name: generateName }) => ({ namespace, name, generateName }))
    .filter(({ generateName }) => prefix.test(generateName));
  return (await site.kube.api.list("/api/v1/configmaps"))
    .filter(({ metadata }) => own.some((one) => one.namespace === metadata.namespace && one[by] === metadata[by]))
    .map((found): KubeObject => ({ apiVersion: "v1", kind: "ConfigMap", ...found }));
}

function recordsOn({ metadata }: KubeObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries<string>(metadata.annotations ?? {}).filter(([key]) => key.startsWith(RECORD)),
  );
}

async function setRecords({ kube: { api } }: Site, marker: KubeObject, records: Record<string, string>) {
  const removed = Object.fromEntries(Object.keys(recordsOn(marker)).map((key) => [key, null]));
  await api.patch(await api.pathOf(marker), { metadata: { annotations: { ...removed, ...records } } });
}
