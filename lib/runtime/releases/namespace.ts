/** Creates a chart's Namespace before Helm does, with the stack's marks, so that the gate judges it when the chart has gone. */
import { insist } from "../cluster/calls";
import { pathOfItem } from "../cluster/item";
import { hasStatus } from "../errors";
import { ABANDONED } from "../gate/marks";
import { Rendering } from "./ownership";
import { marksOf } from "./stamp";

export async function createNamespace({ stack, declared, history, namespace, stamp }: Rendering): Promise<void> {
  if (history || !declared.createsNamespace) return;
  const { session } = stack;
  const { annotations, labels } = marksOf(`/Namespace//${namespace}`, stamp);
  try {
    const { item } = (await session.get({ apiGroup: "", kind: "Namespace" }, undefined, namespace)) ?? {};
    // Helm gives its namespaces the label `name`.
    const metadata = { name: namespace, annotations, labels: { name: namespace, ...labels } };
    if (!item) await insist(() => session.client.create("/api/v1/namespaces", { metadata }));
    else if (ABANDONED in item.annotations && stack.mayTake(item)) {
      const patch = { metadata: { labels, annotations: { ...annotations, [ABANDONED]: null } } };
      await insist(() => session.client.patch(pathOfItem(item), patch));
    }
  } catch (error) {
    // Another release was quicker, or Helm is about to say what is forbidden.
    if (!hasStatus(error, 403, 409)) throw error;
  }
}
