import type { KubeClient } from "../kube/client";
import type { KubeObject } from "../kube/types";

interface Conditions {
  readonly conditions?: { type: string; status: string }[];
}

export type Node = KubeObject<{ unschedulable?: boolean; providerID?: string }, Conditions>;

export function listNodes(client: KubeClient): Promise<Node[]> {
  return client.list<Node>("/api/v1/nodes");
}

/** For a node or a pod. */
export function isReady(object: KubeObject<unknown, Conditions>): boolean {
  return object.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}
