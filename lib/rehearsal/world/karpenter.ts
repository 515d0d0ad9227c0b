/** Without this, pods that select a Karpenter pool would wait for a node until the deploy fails. */
import type { KubeObject } from "../sandbox/kube/api";
import { Cache, reconcile } from "../sandbox/kube/reconciler";
import { isReady } from "../sandbox/nodes/pods";
import { objection } from "../sandbox/nodes/scheduling";
import type { KubeCluster } from "../sandbox/kube/cluster";
import type { Kubelet } from "../sandbox/nodes/kubelet";

const POOLS = "/apis/karpenter.sh/v1/nodepools";
const POOL_LABEL = "karpenter.sh/nodepool";

function nodeOf({ metadata: { name: pool }, spec: { template } }: KubeObject): KubeObject {
  return {
    metadata: { name: `karpenter-${pool}`, labels: { ...template?.metadata?.labels, [POOL_LABEL]: pool } },
    spec: { taints: template?.spec?.taints },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  };
}

/** While the pod of Karpenter's chart runs, a pool gets one node once a pod waits that fits it. */
export function launchNodes(kube: KubeCluster, kubelet: Kubelet): void {
  const launched = new Set<string>();
  // Auto Mode and AKS run theirs out of sight, and have stand-ins of their own.
  const runs = () => kubelet.pods().some((pod) => pod.metadata.name.includes("karpenter") && isReady(pod));
  reconcile(kube, Cache.of(kube, "/api/v1/pods"), async (pod) => {
    if (pod.status?.conditions?.[0]?.reason !== "Unschedulable" || !runs()) return;
    const node = (await kube.api.list(POOLS)).map(nodeOf).find((one) => !objection(pod, one));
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
