import { hasStatus } from "../errors";
import type { KubeClient } from "../kube/client";
import type { KubeObject } from "../kube/types";
import { some } from "../output";
import type { Pending } from "../wait";
import type { Node } from "./nodes";

type Pod = KubeObject<unknown, { phase?: string }>;

export async function cordon(client: KubeClient, { metadata, spec }: Node): Promise<void> {
  if (!spec?.unschedulable) await client.patch(`/api/v1/nodes/${metadata.name}`, { spec: { unschedulable: true } });
}

/** One round of what `kubectl drain` does, for a cordoned node whose instance is about to go. Disruption budgets hold. */
export async function evictFrom(client: KubeClient, { metadata: { name } }: Node): Promise<Pending[]> {
  const pods = (await client.list<Pod>("/api/v1/pods", { fieldSelector: `spec.nodeName=${name}` })).filter(mustMove);
  for (const { metadata } of pods.filter((pod) => !pod.metadata.deletionTimestamp)) {
    const eviction = {
      ...{ apiVersion: "policy/v1", kind: "Eviction", metadata: { name: metadata.name } },
      deleteOptions: { preconditions: { uid: metadata.uid } },
    };
    await client
      .create(`/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/eviction`, eviction)
      // It has gone, it is another pod by now, or its budget does not allow it yet.
      .catch((error) => (hasStatus(error, 404, 409, 429) ? undefined : Promise.reject(error)));
  }
  if (pods.length === 0) return [];
  const what = `${some(pods.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`))} to leave ${name}`;
  return [{ what, remedy: "A PodDisruptionBudget may hold a pod. See `kubectl get pdb -A`." }];
}

function mustMove({ metadata, status }: Pod): boolean {
  const isDaemon = metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet");
  const isStatic = metadata.annotations?.["kubernetes.io/config.mirror"] !== undefined;
  return !isDaemon && !isStatic && status?.phase !== "Succeeded" && status?.phase !== "Failed";
}
