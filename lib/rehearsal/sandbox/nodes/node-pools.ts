/** Karpenter's NodePools, which EKS Auto Mode has too. */
import type { KubeObject } from "../kube/api";
import { isUnschedulable } from "./pods";
import { objection } from "./scheduling";

export const POOLS = "/apis/karpenter.sh/v1/nodepools";
export const POOL_LABEL = "karpenter.sh/nodepool";

/** The node that a pool would launch. */
export function nodeOf({ metadata, spec: { template } }: KubeObject, prefix: string, labels = {}): KubeObject {
  return {
    metadata: {
      name: `${prefix}-${metadata.name}`,
      labels: { ...template?.metadata?.labels, [POOL_LABEL]: metadata.name, ...labels },
    },
    spec: { taints: template?.spec?.taints },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  };
}

export function waitsFor(pod: KubeObject, node: KubeObject): boolean {
  return isUnschedulable(pod) && !objection(pod, node);
}
