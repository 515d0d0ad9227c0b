/** Without this, pods that select a Karpenter pool would wait for a node until the deploy fails. */
import type { KubeCluster } from "../sandbox/kube/cluster";
import { Cache, reconcile } from "../sandbox/kube/reconciler";
import type { Kubelet } from "../sandbox/nodes/kubelet";
import { nodeOf, POOL_LABEL, POOLS, waitsFor } from "../sandbox/nodes/node-pools";
import { isReady, isUnschedulable } from "../sandbox/nodes/pods";

/** While the pod of Karpenter's chart runs, a pool gets one node once a pod waits that fits it. */
export function launchNodes(kube: KubeCluster, kubelet: Kubelet): void {
  const launched = new Set<string>();
  // Auto Mode and AKS run theirs out of sight, and have stand-ins of their own.
  const runs = () => kubelet.pods().some((pod) => pod.metadata.name.includes("karpenter") && isReady(pod));
  reconcile(kube, Cache.of(kube, "/api/v1/pods"), async (pod) => {
    if (!isUnschedulable(pod) || !runs()) return;
    const node = (await kube.api.list(POOLS))
      .map((pool) => nodeOf(pool, "karpenter"))
      .find((one) => waitsFor(pod, one));
    if (!node || launched.has(node.metadata.name)) return;
    launched.add(node.metadata.name);
    await kubelet.addNode(node.metadata.name, { labels: node.metadata.labels, taints: node.spec.taints, ready: true });
  });
  reconcile(kube, Cache.of(kube, "/api/v1/nodes"), async ({ metadata: { name, labels } }) => {
    if (!launched.has(name) || (await kube.api.get(`${POOLS}/${labels[POOL_LABEL]}`))) return;
    await kubelet.removeNode(name);
    launched.delete(name);
  });
}
