import { append } from "../../util/collections";
import { label } from "../explain";
import { Graph } from "../graph";
import { Block } from "../model";
import { precedence, walk } from "../reach";
import { isCluster } from "./clusters";
import { Finding, Trap } from "./trap";
import { sourcesOf } from "./values";

/** What starts nodes, and the arguments that name their network and their identity. */
const NODES = new Map([
  ["aws_eks_node_group", ["subnet_ids", "node_role_arn"]],
  ["aws_eks_fargate_profile", ["subnet_ids", "pod_execution_role_arn"]],
  ["aws_autoscaling_group", ["vpc_zone_identifier"]],
  ["azurerm_kubernetes_cluster", ["default_node_pool.vnet_subnet_id", "identity.identity_ids"]],
  ["azurerm_kubernetes_cluster_node_pool", ["vnet_subnet_id"]],
  ["google_container_cluster", ["network", "subnetwork", "node_config.service_account"]],
  ["google_container_node_pool", ["node_config.service_account"]],
]);

/** Modules whose NAT gateway, routes or policies can arrive after the nodes that need them, and leave before them. */
export function moduleTraps(graph: Graph): Finding[] {
  const pairs = graph.blocks.flatMap((user) => {
    const settings = (user.kind === "resource" && NODES.get(user.type)) || [];
    const sources = settings.flatMap((argument) => sourcesOf(user, argument, ({ kind }) => kind === "data"));
    return [...new Set(sources)].filter(({ kind }) => kind === "module").map((module) => ({ module, user }));
  });
  const precedes = precedence(
    graph.blocks,
    pairs.map(({ module }) => module),
  );
  const late = new Map<Block, Block[]>();
  for (const { module, user } of pairs.filter((pair) => !precedes(pair.module, pair.user))) {
    // Roles for workloads often share a module with the cluster's own, and cannot come before the cluster.
    if (!isCluster(user) || !walk([module], "needs").has(user)) append(late, module, user);
  }
  return [...late].map(([block, [user, ...others]]) => ({
    trap: Trap.UNORDERED_MODULE,
    severity: "warning",
    block,
    problem:
      `${label(user)}${others.length > 0 ? ` and ${others.length} more` : ""} reads an output of it, which does not ` +
      "wait for the rest of the module. Its NAT gateway, routes or policies can arrive after the nodes, and go before them.",
    remedy: walk([block], "needs").has(user)
      ? "The module itself waits for those nodes. Move that part of it into a module of its own."
      : `Add the module to the dependsOn of ${user.path}.`,
  }));
}
