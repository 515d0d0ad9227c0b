import { append } from "../../util/collections";
import { label } from "../explain";
import { Graph } from "../graph";
import { valuesAt } from "../json";
import { Block } from "../model";
import { precedence } from "../reach";
import { Clusters } from "./clusters";
import { Finding, Trap } from "./trap";
import { Key, keysOf, literalAt } from "./values";

const SUBNET = ["azurerm_subnet"];
const GATEWAY = ["azurerm_nat_gateway"];

/** For each outbound type, the association that a node subnet needs. */
const SUBNET_ASSOCIATIONS = new Map([
  ["userAssignedNATGateway", "azurerm_subnet_nat_gateway_association"],
  ["userDefinedRouting", "azurerm_subnet_route_table_association"],
]);
const GATEWAY_ASSOCIATION = /^azurerm_nat_gateway_public_ip(_prefix)?_association$/;

/** AKS egress that the API refuses, or that is not in place when the nodes start. */
export function aksTraps(graph: Graph, clusters: Clusters): Finding[] {
  const resources = graph.blocks.filter((block) => block.kind === "resource" && block.type.startsWith("azurerm_"));
  const associations = new Map<Key, Block[]>();
  for (const block of resources) {
    if ([...SUBNET_ASSOCIATIONS.values()].includes(block.type)) {
      for (const key of keysOf(block, "subnet_id", SUBNET)) append(associations, key, block);
    } else if (GATEWAY_ASSOCIATION.test(block.type)) {
      for (const key of keysOf(block, "nat_gateway_id", GATEWAY)) append(associations, key, block);
    }
  }
  const precedes = precedence(graph.blocks, [...associations.values()].flat());
  const attachedTo = (keys: Key[]): Block[] => keys.flatMap((key) => associations.get(key) ?? []);

  const beforeEgress = (block: Block, type: string | undefined): Finding[] => {
    const ofSubnets = attachedTo(subnetsOf(block)).filter((association) => association.type === type);
    const ofGateways = attachedTo(ofSubnets.flatMap((association) => keysOf(association, "nat_gateway_id", GATEWAY)));
    const late = [...new Set([...ofSubnets, ...ofGateways])].filter((association) => !precedes(association, block));
    if (late.length === 0) return [];
    const problem = `Nothing orders it after ${late.map(label).join(" and ")}, and Azure refuses nodes on a subnet with no egress.`;
    const remedy = "Add each association to its dependsOn: it refers to none of them, so Terraform infers no order.";
    return [{ trap: Trap.AKS_BEFORE_EGRESS, severity: "warning", block, problem, remedy }];
  };

  return resources
    .filter((block) => block.type === "azurerm_kubernetes_cluster")
    .flatMap((cluster) => {
      const outbound = String(literalAt(cluster, "network_profile.outbound_type"));
      const type = SUBNET_ASSOCIATIONS.get(outbound);
      return [
        ...natWithProfile(cluster, outbound),
        ...beforeEgress(cluster, type),
        ...clusters.nodesOf(cluster).flatMap((pool) => beforeEgress(pool, type)),
      ];
    });
}

/** The subnets of a pool, or of a cluster's default pool. */
export function subnetsOf(block: Block): Key[] {
  const prefix = block.type === "azurerm_kubernetes_cluster" ? "default_node_pool." : "";
  return ["vnet_subnet_id", "pod_subnet_id"].flatMap((name) => keysOf(block, prefix + name, SUBNET));
}

function natWithProfile(block: Block, outbound: string): Finding[] {
  const profiles = valuesAt(block.config, "network_profile.load_balancer_profile");
  if (!outbound.endsWith("NATGateway") || profiles.length === 0) return [];
  const problem =
    `It has outbound_type "${outbound}" and a load_balancer_profile. The provider accepts the pair, but Azure ` +
    "discards the profile, and creation is known to fail with CreateVMSSAgentPoolFailed.";
  const remedy = "Remove load_balancer_profile, which applies only to the outbound type loadBalancer.";
  // The failures on record are with a gateway of one's own.
  const severity = outbound === "userAssignedNATGateway" ? "error" : "warning";
  return [{ trap: Trap.AKS_NAT_WITH_LB_PROFILE, severity, block, problem, remedy }];
}
