import type { KubeObject } from "../../kube/api";
import type { KubeCluster } from "../../kube/cluster";
import { Cache } from "../../kube/reconciler";
import { isReady, selects } from "../../nodes/pods";

/** The pods with these labels that are ready, on a node that exists. No labels select none, as with a Service. */
export function runningPods(
  cluster: KubeCluster,
  namespace: string,
  labels: Record<string, string> = {},
): KubeObject[] {
  const [pods, nodes] = [Cache.of(cluster, "/api/v1/pods"), Cache.of(cluster, "/api/v1/nodes")];
  if (Object.keys(labels).length === 0) return [];
  return pods
    .all()
    .filter((pod) => selects({ namespace, labels }, pod))
    .filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp && nodes.get(pod.spec.nodeName));
}

export function runningPodsOf(cluster: KubeCluster, { metadata, spec }: KubeObject): KubeObject[] {
  return runningPods(cluster, metadata.namespace, spec.selector.matchLabels ?? spec.template.metadata.labels);
}
