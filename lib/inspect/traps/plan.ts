import { label } from "../explain";
import { Graph } from "../graph";
import { Block } from "../model";
import { Clusters, isInCluster } from "./clusters";
import { Finding, Trap } from "./trap";

/** What calls the API at plan time, in the stack that creates the cluster. */
export function planTraps(graph: Graph, clusters: Clusters): Finding[] {
  return graph.blocks.flatMap((block) => {
    const isManifest = block.kind === "resource" && block.type === "kubernetes_manifest";
    if (!isManifest && !(block.imported && isInCluster(block))) return [];
    const { chain, cluster } = clusters.targetOf(block);
    if (!cluster || !isCreatedWith(cluster, block)) return [];

    const cause = `needs the API at plan time, but ${label(cluster)} is created in the same stack, so the first plan fails.`;
    const findings: Finding[] = [];
    if (isManifest) {
      const remedy = chain
        ? "Use the Manifest construct, or give the cluster a bootstrapStack and move the resource there."
        : "Move it to a later stack, or install the object with a Helm chart.";
      const problem = `kubernetes_manifest ${cause}`;
      findings.push({ trap: Trap.MANIFEST_ON_NEW_CLUSTER, severity: "error", block, problem, remedy });
    }
    if (block.imported) {
      const move = chain ? "Give the cluster a bootstrapStack and move the resource there" : "Move it to a later stack";
      const remedy = `${move}, or change the object in place with kubernetes_annotations or kubernetes_labels.`;
      findings.push({
        trap: Trap.IMPORT_ON_NEW_CLUSTER,
        severity: "error",
        block,
        problem: `Its import block ${cause}`,
        remedy,
      });
    }
    return findings;
  });
}

function isCreatedWith(cluster: Block, block: Block): boolean {
  return cluster.kind !== "data" && cluster.stack === block.stack;
}
