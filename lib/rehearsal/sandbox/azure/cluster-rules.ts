import { hasRole } from "./authorization";
import { addressesOf, overlap, rangeOf } from "./network";
import { ArmError, parentOf, type Resource, sameId, type Store } from "./store";

const RESERVED = ["169.254.0.0/16", "172.30.0.0/16", "172.31.0.0/16", "192.0.2.0/24"];
export const VERSIONS = ["1.33.7", "1.34.3", "1.35.1", "1.36.0"];

/** "1.34" stands for its latest patch. */
export function fullVersion(version: string): string {
  const full = VERSIONS.find((known) => known === version || known.startsWith(`${version}.`));
  if (!full) throw new ArmError("K8sVersionNotSupported", `Version ${version} is not supported.`);
  return full;
}

export function principalOf(store: Store, { identity }: Resource): string {
  return identity.principalId ?? store.need(Object.keys(identity.userAssignedIdentities)[0]).properties.principalId;
}

/** What Azure refuses at once. The codes of the two NAT gateway rules are Azure's; others may only resemble its own. */
export function checkCluster(store: Store, cluster: Resource, previous?: Resource): void {
  const { networkProfile: network, apiServerAccessProfile: access, ...properties } = cluster.properties;
  const principal = principalOf(store, cluster);
  if (properties.disableLocalAccounts && !properties.aadProfile) {
    refuse("BadRequest", "Local accounts can be disabled only with Entra ID.");
  }
  if (properties.supportPlan === "AKSLongTermSupport" && cluster.sku?.tier !== "Premium") {
    refuse("BadRequest", "Long-term support needs the Premium tier.");
  }
  if (network.loadBalancerSku.toLowerCase() !== "standard") refuse("InvalidLoadBalancerSku", "Use the standard SKU.");
  if (network.outboundType === "userDefinedRouting" && network.loadBalancerProfile) {
    refuse("InvalidUserDefinedRoutingWithLoadBalancerProfile", "User-defined routing takes no load balancer profile.");
  }
  for (const range of [network.serviceCidr, network.podCidr].filter(Boolean)) {
    if (RESERVED.some((reserved) => overlap(reserved, range))) refuse("InvalidParameter", `${range} is reserved.`);
  }
  if (network.podCidr && overlap(network.podCidr, network.serviceCidr)) {
    refuse("PodCidrOverlapsServiceCidr", `${network.podCidr} overlaps ${network.serviceCidr}.`);
  }
  if (!overlap(`${network.dnsServiceIP}/32`, network.serviceCidr)) {
    refuse("DnsServiceIpOutOfServiceCidr", `${network.dnsServiceIP} is outside ${network.serviceCidr}.`);
  }
  if (access?.enablePrivateCluster && access.authorizedIPRanges?.length) {
    refuse("BadRequest", "A private cluster takes no authorized ranges.");
  }
  const zone = access?.privateDNSZone;
  if (zone?.startsWith("/") && !hasRole(store, principal, "Private DNS Zone Contributor", zone)) {
    refuse("ResourceMissingPermissionError", `The cluster's identity has no permissions on ${zone}.`);
  }
  const [from, to] = [previous ?? cluster, cluster].map((c) => VERSIONS.indexOf(c.properties.currentKubernetesVersion));
  if (to < from || to > from + 1) refuse("OperationNotAllowed", "An upgrade goes up by one minor version.");
  if (!previous && store.get(cluster.id.replace(/(resourceGroups\/).*/i, `$1${properties.nodeResourceGroup}`))) {
    refuse("NodeResourceGroupAlreadyExists", `${properties.nodeResourceGroup} exists.`);
  }
}

export function checkPool(store: Store, cluster: Resource, name: string, pool: any): void {
  const { networkProfile: network, currentKubernetesVersion } = cluster.properties;
  if (!/^[a-z][a-z0-9]{0,11}$/.test(name)) refuse("InvalidParameter", `${name} is not a valid pool name.`);
  if (VERSIONS.indexOf(pool.currentOrchestratorVersion) > VERSIONS.indexOf(currentKubernetesVersion)) {
    refuse("NodePoolMcVersionIncompatible", `Pool ${name} cannot be newer than the control plane.`);
  }
  if (pool.scaleSetPriority === "Spot" && (pool.mode === "System" || pool.upgradeSettings?.maxSurge)) {
    refuse("InvalidParameter", "A Spot pool can neither be a system pool nor surge.");
  }
  const [first] = store.all("agentPools", cluster.id);
  const networkOf = (id?: string) => (id ? parentOf(id) : "managed");
  if (first && !sameId(networkOf(first.properties.vnetSubnetID), networkOf(pool.vnetSubnetID))) {
    refuse("InvalidParameter", "All pools must be in one virtual network.");
  }
  if (pool.vnetSubnetID) checkSubnet(store, network, store.need(pool.vnetSubnetID));
  else if (network.outboundType.startsWith("user")) refuse("InvalidParameter", "This outbound type needs a subnet.");
}

function checkSubnet(store: Store, network: any, subnet: Resource): void {
  const gateway = store.get(subnet.properties.natGateway?.id);
  const routes = store.get(subnet.properties.routeTable?.id)?.properties.routes ?? [];
  if (overlap(rangeOf(subnet), network.serviceCidr)) {
    refuse("ServiceCidrOverlapExistingSubnetsCidr", `${network.serviceCidr} overlaps ${subnet.id}.`);
  }
  switch (network.outboundType) {
    case "loadBalancer":
      if (!gateway) return;
      return refuse("SubnetsAssociatedWithNATgatewayWhenOutboundTypeIsStandardLoadBalancer", `See ${subnet.id}.`);
    case "userAssignedNATGateway":
      if (!gateway) refuse("SubnetNotAssociatedWithNATGateway", `${subnet.id} has no NAT gateway.`);
      if (addressesOf(store, gateway).length === 0) refuse("NATGatewayHasNoPublicIP", `See ${gateway.id}.`);
      return;
    case "userDefinedRouting":
      if (routes.some((route: Resource) => route.properties.addressPrefix === "0.0.0.0/0")) return;
      return refuse("ExistingRouteTableNotAssociatedWithSubnet", `${subnet.id} has no default route.`);
    default:
      return refuse("InvalidParameter", "A managed NAT gateway needs a managed virtual network.");
  }
}

/** What Azure accepts, and then fails to build. */
export function checkNodesCanStart(store: Store, cluster: Resource, pool: any): void {
  const { networkProfile: network, apiServerAccessProfile: access } = cluster.properties;
  if (network.outboundType !== "userAssignedNATGateway") return;
  // INFERRED from public reports (hashicorp/terraform-provider-azurerm#16712, Azure/AKS#2954); Azure documents no such
  // rule. The identity is not the cause: the provider's own test of this outbound type has a system-assigned one.
  if (network.loadBalancerProfile) {
    refuse("CreateVMSSAgentPoolFailed", "The cluster has a load balancer profile, but leaves by a NAT gateway.");
  }
  const gateway = store.get(store.need(pool.vnetSubnetID).properties.natGateway?.id);
  const ranges: string[] = access?.authorizedIPRanges ?? [];
  for (const { properties } of ranges.length > 0 ? addressesOf(store, gateway) : []) {
    if (ranges.some((range) => overlap(range, `${properties.ipAddress}/32`))) continue;
    refuse("VMExtensionError_K8SAPIServerConnFail", `Nodes cannot reach the API server from ${properties.ipAddress}.`);
  }
}

function refuse(code: string, message: string): never {
  throw new ArmError(code, message);
}
