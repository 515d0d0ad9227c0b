import type { KubeClient } from "../kube/client";
import type { Condition, KubeObject, LabelSelector, Metadata } from "../kube/types";
import { conditionOf, reasonOf, selectorText } from "./check";

const SHOWN = 3;

interface ContainerState {
  readonly waiting?: { reason?: string; message?: string };
  readonly terminated?: { reason?: string; exitCode?: number };
}

interface ContainerStatus {
  readonly name: string;
  readonly ready?: boolean;
  readonly state?: ContainerState;
  readonly lastState?: ContainerState;
}

type Pod = KubeObject<
  { nodeName?: string },
  { conditions?: Condition[]; initContainerStatuses?: ContainerStatus[]; containerStatuses?: ContainerStatus[] }
>;

function trouble(pod: Pod): string {
  const scheduled = conditionOf(pod, "PodScheduled");
  if (scheduled?.status === "False") return `cannot be scheduled: ${reasonOf(scheduled)}`;
  if (!pod.spec?.nodeName) return "has no node yet";
  const container = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])].find(
    ({ ready }) => !ready,
  );
  if (!container) return `is not ready on the node ${pod.spec.nodeName}`;
  const ended = container.state?.terminated ?? container.lastState?.terminated;
  const exit = ended ? ` (last exit: ${ended.reason}, code ${ended.exitCode})` : "";
  return `has the container ${container.name} not ready: ${reasonOf(container.state?.waiting) || "it has not passed its readiness probe"}${exit}`;
}

/** The latest warning about an object. Events tell what no status does, such as a volume that will not mount. */
export async function lastWarning(client: KubeClient, { namespace, uid }: Metadata): Promise<string[]> {
  const fieldSelector = `type=Warning,involvedObject.uid=${uid}`;
  const events = await client
    .list<Condition>(`/api/v1/namespaces/${namespace}/events`, { fieldSelector })
    .catch(() => []);
  return events.slice(-1).map((event) => `Last warning: ${reasonOf(event)}`);
}

/** Why the pods that a selector picks are not ready. */
export async function podTroubles(client: KubeClient, namespace: string, selector: LabelSelector): Promise<string[]> {
  const labelSelector = selectorText(selector);
  const pods = await client.list<Pod>(`/api/v1/namespaces/${namespace}/pods`, { labelSelector });
  if (pods.length === 0) return [`No pod in ${namespace} has the labels ${labelSelector}.`];
  const unready = pods.filter((pod) => conditionOf(pod, "Ready")?.status !== "True");
  return [
    ...unready.slice(0, SHOWN).map((pod) => `Pod ${pod.metadata.name} ${trouble(pod)}`),
    ...(unready.length > SHOWN ? [`${unready.length - SHOWN} more pods are not ready.`] : []),
    ...(unready.length > 0 ? await lastWarning(client, unready[0].metadata) : []),
  ];
}
