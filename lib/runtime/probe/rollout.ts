import { Failure } from "../errors";
import type { KubeClient } from "../kube/client";
import { pathOf } from "../kube/discovery";
import type { Condition, KubeObject, LabelSelector } from "../kube/types";
import { Check, conditionOf, reasonOf } from "./check";
import { lastWarning, podTroubles } from "./pods";

interface Spec {
  readonly replicas?: number;
  readonly paused?: boolean;
  readonly selector?: LabelSelector;
  readonly updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
}

type Count =
  | "observedGeneration"
  | "replicas"
  | "updatedReplicas"
  | "readyReplicas"
  | "availableReplicas"
  | "desiredNumberScheduled"
  | "updatedNumberScheduled"
  | "numberAvailable";
type Status = Partial<Record<Count, number>> & { conditions?: Condition[] };

const short = (have: number = 0, want: number, state: string): string | undefined =>
  have < want ? `${have} of ${want} pods are ${state}` : undefined;

/** What is left to do, by the rules of `kubectl rollout status`. A rollout that is held on purpose only needs its pods up. */
const UNFINISHED: Record<string, (spec: Spec, status: Status) => string | undefined> = {
  Deployment: ({ replicas = 1, paused }, status) => {
    const old = (status.replicas ?? 0) - (status.updatedReplicas ?? 0);
    const updating =
      short(status.updatedReplicas, replicas, "up to date") ?? (old > 0 ? `${old} old pods still run` : undefined);
    return (paused ? undefined : updating) ?? short(status.availableReplicas, replicas, "available");
  },
  DaemonSet: ({ updateStrategy }, { desiredNumberScheduled: wanted = 0, updatedNumberScheduled, numberAvailable }) =>
    short(updatedNumberScheduled, updateStrategy?.type === "OnDelete" ? 0 : wanted, "up to date") ??
    short(numberAvailable, wanted, "available"),
  StatefulSet: ({ replicas = 1, updateStrategy }, status) => {
    const held = updateStrategy?.type === "OnDelete" ? replicas : (updateStrategy?.rollingUpdate?.partition ?? 0);
    return (
      short(status.readyReplicas, replicas, "ready") ?? short(status.updatedReplicas, replicas - held, "up to date")
    );
  },
};

export const ROLLOUT_KINDS = Object.keys(UNFINISHED);

async function troubles(client: KubeClient, workload: KubeObject<Spec, Status>): Promise<string[]> {
  const refused = conditionOf(workload, "ReplicaFailure");
  if (refused?.status === "True") return [`Its pods cannot be created: ${reasonOf(refused)}`];
  const pods = await podTroubles(client, workload.metadata.namespace!, workload.spec?.selector ?? {});
  return [...pods, ...(await lastWarning(client, workload.metadata))];
}

export function rolloutCheck(client: KubeClient, input: { kind: string; namespace: string; name: string }): Check {
  const { namespace, name } = input;
  const kind = ROLLOUT_KINDS.find((known) => known.toLowerCase() === input.kind.toLowerCase());
  if (!kind) {
    throw new Failure(
      `A ${input.kind} has no rollout to wait for.`,
      `Name one of ${ROLLOUT_KINDS.join(", ")}, or check a condition instead.`,
    );
  }
  const path = pathOf({ apiVersion: "apps/v1", plural: `${kind.toLowerCase()}s`, namespaced: true }, namespace, name);
  const label = `${kind} ${namespace}/${name}`;
  return async () => {
    const workload = await client.get<KubeObject<Spec, Status>>(path);
    if (!workload || workload.metadata.deletionTimestamp) {
      return [
        {
          what: `${label}: it ${workload ? "is being deleted" : "does not exist"}`,
          remedy: "Check the name and namespace, and that what creates it comes before this checkpoint.",
        },
      ];
    }
    const { metadata, spec = {}, status = {} } = workload;
    const stale = (status.observedGeneration ?? 0) < (metadata.generation ?? 0);
    const left = stale ? "its controller has not seen the latest change" : UNFINISHED[kind](spec, status);
    const remedy = `See "kubectl -n ${namespace} describe ${kind.toLowerCase()} ${name}", and its pods' logs.`;
    return left ? [{ what: `${label}: ${left}`, remedy, why: () => troubles(client, workload) }] : [];
  };
}
