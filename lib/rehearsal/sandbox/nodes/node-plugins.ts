/** What device plugins and storage drivers would tell the scheduler, if their containers ran. */
import type { KubeCluster } from "../kube/cluster";
import { Cache } from "../kube/reconciler";
import { GPU } from "./machine";

const PLENTY = "1Ti";

/** Supplies what the scheduler has missed. Only a machine's type says how much CPU and memory it has, and if a GPU. */
export async function reportFor(kube: KubeCluster, refusal: string): Promise<void> {
  const { api } = kube;
  const nodes = Cache.of(kube, "/api/v1/nodes");
  for (const [, resource] of refusal.matchAll(/Insufficient (hugepages-\w+|\S+\/[\w.-]*\w)/g)) {
    if (resource === GPU && !(await sharesGpus(kube))) continue;
    for (const { metadata, status } of nodes.all()) {
      if (resource === GPU && !status.allocatable?.[GPU]) continue;
      const more = { [resource]: PLENTY };
      await api.patch(`${nodes.path}/${metadata.name}/status`, { status: { capacity: more, allocatable: more } });
    }
  }
  if (!refusal.includes("enough free storage")) return;
  for (const { metadata } of await api.list("/apis/storage.k8s.io/v1/storageclasses")) {
    await api.apply({
      apiVersion: "storage.k8s.io/v1",
      kind: "CSIStorageCapacity",
      metadata: { name: metadata.name, namespace: "kube-system" },
      storageClassName: metadata.name,
      nodeTopology: {},
      capacity: "1Pi",
    });
  }
}

/** NVIDIA's plugin can be told to offer each GPU many times. */
async function sharesGpus({ api }: KubeCluster): Promise<boolean> {
  const settings = (await api.list("/api/v1/configmaps")).flatMap(({ data }) => Object.values<string>(data ?? {}));
  return settings.some((text) => /\b(timeSlicing|mps)"?:/.test(text));
}
