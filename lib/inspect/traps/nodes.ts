import { append } from "../../util/collections";
import { label } from "../explain";
import { Graph } from "../graph";
import { Block, Chain, CHECKPOINTS } from "../model";
import { precedence, Precedes } from "../reach";
import { addsNodes, Clusters, hasOwnNodes, isInCluster, makesNodesLate } from "./clusters";
import { Finding, Trap } from "./trap";
import { literalAt } from "./values";

const PLUGINS = CHECKPOINTS.indexOf("plugins");
const NODES = CHECKPOINTS.indexOf("nodes");

/** Where one cluster's nodes come in the order. */
interface Nodes {
  /** What comes after any of these has a node. */
  readonly after: readonly Block[];
  /** What comes before all of these is a plugin. */
  readonly before: readonly Block[];
  /** Whether no pod can run until then. */
  readonly noneEarlier: boolean;
  readonly remedy: string;
}

/** In-cluster resources that race the nodes, and charts that wait for nodes which wait for them. */
export function nodeTraps(graph: Graph, clusters: Clusters): Finding[] {
  const users = new Map<Chain | Block, Block[]>();
  const planes = new Map<Chain, Block | undefined>();
  for (const block of graph.blocks) {
    if (block.kind !== "resource" || block.plumbing || !isInCluster(block)) continue;
    const { chain, cluster } = clusters.targetOf(block);
    // A later stack starts only when the whole module, nodes included, is applied.
    if (!chain && cluster && makesNodesLate(cluster) && cluster.stack !== block.stack) continue;
    if (chain) planes.set(chain, cluster);
    if (chain ?? cluster) append(users, (chain ?? cluster)!, block);
  }
  const groups = [...users].flatMap(([target, blocks]) => {
    const nodes =
      "checkpoints" in target ? inChain(target, planes.get(target), clusters) : outsideChain(target, clusters);
    return nodes ? { nodes, blocks } : [];
  });

  const afterNodes = precedence(
    graph.blocks,
    groups.flatMap(({ nodes }) => nodes.after),
  );
  const early = groups.map(({ nodes, blocks }) => ({
    nodes,
    blocks: blocks.filter((block) => !nodes.after.some((node) => node === block || afterNodes(node, block))),
  }));
  const beforeNodes = precedence(
    graph.blocks,
    early.flatMap(({ blocks }) => blocks),
  );
  return early.flatMap(({ nodes, blocks }) => blocks.flatMap((block) => judge(block, nodes, beforeNodes)));
}

function judge(block: Block, nodes: Nodes, precedes: Precedes): Finding[] {
  const isPlugin = block.member?.stage === "plugins" || nodes.before.every((node) => precedes(block, node));
  if (!isPlugin) {
    const problem =
      "Nothing orders it after its cluster's nodes, so it can be created before a pod can run, " +
      "and destroyed after the nodes and controllers are gone.";
    return [{ trap: Trap.NOT_AFTER_NODES, severity: "warning", block, problem, remedy: nodes.remedy }];
  }
  const waits =
    block.config.wait === undefined || literalAt(block, "wait") === true || literalAt(block, "atomic") === true;
  if (block.type !== "helm_release" || !waits || !nodes.noneEarlier) return [];
  // Only a warning: a chart of DaemonSets, or with no pods at all, is ready with no node.
  const problem =
    "The chart waits for its pods, but the nodes wait for the chart, so a Deployment or StatefulSet in it times out.";
  const remedy = "Set wait and atomic to false, or install the chart after the nodes.";
  return [{ trap: Trap.WAITS_BEFORE_NODES, severity: "warning", block, problem, remedy }];
}

function inChain(chain: Chain, cluster: Block | undefined, clusters: Clusters): Nodes | undefined {
  const [plugins, nodes] = [chain.checkpoints[PLUGINS], chain.checkpoints[NODES]];
  if (!plugins || !nodes) return outsideChain(cluster, clusters);
  const pools = chain.members.filter((block) => block.member?.stage === "nodes" && addsNodes(block));
  // At synth, the cluster resource of another stack is out of sight. Only AKS always comes with a pool.
  const ownNodes = cluster?.kind === "resource" ? hasOwnNodes(cluster) : chain.platform === "aks";
  return {
    after: [nodes, ...pools],
    before: [plugins],
    noneEarlier: chain.owned && !ownNodes && pools.length > 0,
    remedy:
      "Put it in a stage, as in cluster.stages.workloads.add(construct), or in cluster.stages.plugins if it needs no node.",
  };
}

function outsideChain(cluster: Block | undefined, clusters: Clusters): Nodes | undefined {
  if (!cluster || hasOwnNodes(cluster)) return undefined;
  const groups = clusters.nodesOf(cluster);
  if (makesNodesLate(cluster)) {
    const remedy = `Add ${label(cluster)} to its dependsOn: the module's outputs do not wait for its nodes.`;
    return { after: [...groups, cluster], before: [cluster], noneEarlier: false, remedy };
  }
  if (groups.length === 0) return undefined;
  const remedy = `Add ${label(groups[0])} to its dependsOn, or order the nodes after it if they need it.`;
  return { after: groups, before: groups, noneEarlier: cluster.kind === "resource", remedy };
}
