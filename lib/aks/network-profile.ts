import type { KubernetesClusterNetworkProfile } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { IConstruct } from "constructs";
import { checkResourceId } from "../terraform/azure-ids";
import { deepText } from "../terraform/text";
import { checkInteger, checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { AksNetworkPolicy, CniSpec } from "./cni";
import { EgressSpec } from "./egress";
import { checkAddress, ServiceRange } from "./ranges";

export function checkEgress(scope: IConstruct, egress: EgressSpec): void {
  const balanced = egress.outboundType === "loadBalancer";
  checkInteger(scope, "egress.ipCount", egress.ipCount, 1, balanced ? 100 : 16);
  checkInteger(scope, "egress.idleTimeoutMinutes", egress.idleTimeoutMinutes, 4, balanced ? 100 : 120);
  checkInteger(scope, "egress.portsPerNode", egress.portsPerNode, 0, 64_000);
  if (isKnown(egress.portsPerNode) && egress.portsPerNode % 8 !== 0) {
    fail(scope, `egress.portsPerNode is ${egress.portsPerNode}.`, "Use a multiple of 8.");
  }
  checkPattern(scope, "egress.zone", egress.zone, /^\d$/, `a zone's number, such as "1"`);
  checkResourceId(scope, "egress.natGatewayId", egress.natGatewayId, "Microsoft.Network/natGateways");
  checkResourceId(scope, "egress.routeTableId", egress.routeTableId, "Microsoft.Network/routeTables");
  for (const address of isKnown(egress.addresses) ? egress.addresses : []) {
    checkAddress(scope, "An egress address", address);
  }
}

/** Adding a profile to a cluster that has none replaces it, so there is one only when it has something to say. */
export function isTuned({ ipCount, idleTimeoutMinutes, portsPerNode }: Partial<EgressSpec> = {}): boolean {
  return [ipCount, idleTimeoutMinutes, portsPerNode].some((value) => value !== undefined);
}

/** The provider never checks a profile against the outbound type, and Azure accepts some pairs only to fail later. */
export function networkProfile(
  scope: IConstruct,
  egress: EgressSpec,
  { kind, podCidr, policy }: CniSpec,
  services: ServiceRange,
): KubernetesClusterNetworkProfile {
  requireKnown(scope, "cni.policy", policy);
  const { outboundType, ipCount = 1, idleTimeoutMinutes, portsPerNode } = egress;
  const tuned = isTuned(egress);
  const outbound = { managedOutboundIpCount: ipCount, idleTimeoutInMinutes: idleTimeoutMinutes };
  return deepText({
    ...services,
    podCidr,
    networkPlugin: kind === "own" ? "none" : "azure",
    networkPluginMode: kind === "overlay" ? "overlay" : undefined,
    networkPolicy: policy === AksNetworkPolicy.NONE ? undefined : policy,
    networkDataPlane: policy === AksNetworkPolicy.CILIUM ? "cilium" : undefined,
    outboundType,
    loadBalancerSku: "standard",
    loadBalancerProfile:
      tuned && outboundType === "loadBalancer" ? { ...outbound, outboundPortsAllocated: portsPerNode } : undefined,
    natGatewayProfile: tuned && outboundType === "managedNATGateway" ? outbound : undefined,
  });
}
