import type { CheckInput } from "../../protocol/input";
import type { KubeClient } from "../kube/client";
import { some } from "../output";
import { Check, conditionOf, reasonOf, selectorText, WithConditions } from "./check";

/** A node is some 10 kB, and the first few usually settle the matter. */
const PAGE_SIZE = 100;

function trouble(node: WithConditions): string | undefined {
  const ready = conditionOf(node, "Ready");
  if (node.metadata.deletionTimestamp) return "is being deleted";
  return ready?.status === "True" ? undefined : `is NotReady: ${reasonOf(ready) || "its kubelet has not reported yet"}`;
}

export function nodesCheck(client: KubeClient, { group, labels, minimum }: CheckInput & { type: "nodes" }): Check {
  const labelSelector = selectorText({ matchLabels: labels });
  return async () => {
    if (minimum <= 0) return [];
    let ready = 0;
    const troubles: string[] = [];
    for await (const page of client.pages<WithConditions>("/api/v1/nodes", { labelSelector, pageSize: PAGE_SIZE })) {
      for (const node of page) {
        const problem = trouble(node);
        if (problem) troubles.push(`Node ${node.metadata.name} ${problem}`);
        else if (++ready >= minimum) return [];
      }
    }
    const joined = ready + troubles.length;
    const absent = `${joined === 0 ? "No node has" : `Only ${joined} of them ${joined === 1 ? "has" : "have"}`} joined${labelSelector && ` with the labels ${labelSelector}`}.`;
    const remedies = [
      joined < minimum &&
        "A node that does not join cannot reach the API server or its image registry, lacks its permissions, or was never started: check the subnet's route out, the node's role and the quota.",
      troubles.length > 0 &&
        "A node stays NotReady until a network plugin runs on it: check that the CNI is in the `plugins` stage, and look at its pods.",
    ];
    return [
      {
        what: `Ready nodes${group && group !== "nodes" ? ` in ${group}` : ""}: ${ready} of ${minimum}`,
        remedy: remedies.filter(Boolean).join(" "),
        why: async () => [
          ...(joined < minimum ? [absent] : []),
          ...(troubles.length > 0 ? [some(troubles, 3, "; ")] : []),
        ],
      },
    ];
  };
}
