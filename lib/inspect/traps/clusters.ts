import { append } from "../../util/collections";
import { Graph, providerOf } from "../graph";
import { valuesAt } from "../json";
import { Block, Chain } from "../model";
import { literalAt, sourcesOf } from "./values";

const CLUSTER_TYPES = new Set([
  "aws_eks_cluster",
  "azurerm_kubernetes_cluster",
  "google_container_cluster",
  "digitalocean_kubernetes_cluster",
  "linode_lke_cluster",
  "oci_containerengine_cluster",
  "scaleway_k8s_cluster",
  "kind_cluster",
]);
const CLUSTER_MODULES =
  /^(registry\.terraform\.io\/)?(terraform-aws-modules\/eks\/aws|azure\/aks\/azurerm|terraform-google-modules\/kubernetes-engine\/google(\/\/modules\/[\w-]*cluster[\w-]*)?)$/i;

/** The resources that add nodes, and the argument that names their cluster. */
const NODE_TYPES = new Map([
  ["aws_eks_node_group", "cluster_name"],
  ["aws_eks_fargate_profile", "cluster_name"],
  ["aws_autoscaling_group", undefined],
  ["azurerm_kubernetes_cluster_node_pool", "kubernetes_cluster_id"],
  ["google_container_node_pool", "cluster"],
]);

export function isCluster(block: Block): boolean {
  return block.kind === "module" ? CLUSTER_MODULES.test(String(block.config.source)) : CLUSTER_TYPES.has(block.type);
}

export function addsNodes(block: Block): boolean {
  return block.kind === "resource" && NODE_TYPES.has(block.type);
}

export function isClusterOrNodes(type: string): boolean {
  return CLUSTER_TYPES.has(type) || NODE_TYPES.has(type);
}

export function isKubernetesProvider(block: Block): boolean {
  return (
    block.kind === "provider" && (block.type === "kubernetes" || block.type === "helm" || block.type === "kubectl")
  );
}

/** Whether it is a resource or data source that calls a Kubernetes API. */
export function isInCluster(block: Block): boolean {
  const offline = block.type === "helm_template" || (block.kind === "data" && block.type.startsWith("kubectl_"));
  return block.kind !== "provider" && /^(kubernetes|helm|kubectl)_/.test(block.type) && !offline;
}

/** What a provider connects to, as far as its configuration shows. */
interface Target {
  /** Set when the provider is fed from one of the library's checkpoints. */
  readonly chain?: Chain;
  /** The resource or module that creates the cluster, or else the data source that reads it. */
  readonly cluster?: Block;
}

/** Works out which cluster each provider and node group belongs to. */
export class Clusters {
  private readonly targets = new Map<Block, Target>();
  private readonly nodes = new Map<Block, Block[]>();
  private readonly named = new Map<string, Block>();

  public constructor(graph: Graph) {
    const clusters = graph.blocks.filter(isCluster);
    // A resource is entered last, so that a data source with the same name leads to it.
    for (const cluster of [
      ...clusters.filter((block) => block.kind === "data"),
      ...clusters.filter((block) => block.kind !== "data"),
    ]) {
      const name = nameKey(cluster, "name");
      if (name) this.named.set(name, cluster);
    }
    const chains = new Map(graph.stacks.flatMap((stack) => stack.chains.map((chain) => [chain.checkpoints[0], chain])));
    for (const block of graph.blocks) {
      if (isKubernetesProvider(block)) {
        const chain = sourcesOf(block).flatMap((source) => chains.get(source) ?? [])[0];
        this.targets.set(block, { chain, cluster: this.clusterIn(block) });
      } else if (addsNodes(block)) {
        const cluster = this.clusterIn(block, NODE_TYPES.get(block.type));
        if (cluster) append(this.nodes, cluster, block);
      }
    }
  }

  /** For a provider, or for a resource that uses one. */
  public targetOf(block: Block): Target {
    const provider = block.kind === "provider" ? block : providerOf(block);
    return (provider && this.targets.get(provider)) ?? {};
  }

  public nodesOf(cluster: Block): readonly Block[] {
    return this.nodes.get(cluster) ?? [];
  }

  private clusterIn(block: Block, argument?: string): Block | undefined {
    const through = (source: Block): boolean => source.kind === "data" || source.type === "aws_launch_template";
    const found = sourcesOf(block, argument, through).filter(isCluster);
    const created = found.find((source) => source.kind !== "data");
    if (created) return created;
    const [read] = found;
    if (!read) return argument ? this.named.get(nameKey(block, argument) ?? "") : undefined;
    const awaited = read.needs.find((edge) => edge.to.kind !== "data" && isCluster(edge.to))?.to;
    return this.named.get(nameKey(read, "name") ?? "") ?? awaited ?? read;
  }
}

function nameKey(block: Block, argument: string): string | undefined {
  const name = literalAt(block, argument);
  return typeof name === "string" ? `${block.stack.name} ${providerOf(block)?.address} ${name}` : undefined;
}

/** Whether the cluster comes with nodes that take ordinary pods. */
export function hasOwnNodes(cluster: Block): boolean {
  if (cluster.kind === "data") return false;
  switch (cluster.type) {
    case "aws_eks_cluster":
      return valuesAt(cluster.config, "compute_config.enabled").some((enabled) => enabled !== false);
    case "azurerm_kubernetes_cluster":
      return literalAt(cluster, "default_node_pool.only_critical_addons_enabled") !== true;
    case "google_container_cluster":
      return literalAt(cluster, "remove_default_node_pool") !== true;
    default:
      return cluster.kind !== "module";
  }
}

/** Whether it is a cluster module that makes its nodes after the outputs that a provider reads. */
export function makesNodesLate(cluster: Block): boolean {
  const groups = ["eks_managed_node_groups", "self_managed_node_groups", "fargate_profiles"];
  return cluster.kind === "module" && groups.some((argument) => cluster.config[argument] !== undefined);
}
