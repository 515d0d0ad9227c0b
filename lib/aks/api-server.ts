import type { KubernetesClusterConfig } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { Token } from "cdktf";
import { IConstruct } from "constructs";
import { checkResourceId, MANAGED_CLUSTERS, SUBNET } from "../terraform/azure-ids";
import { deepText, hcl, text } from "../terraform/text";
import { Cidr } from "../util/cidr";
import { fail, isKnown } from "../util/errors";
import { AksApiServerSubnet, AksClusterProps } from "./cluster-props";
import { EgressSpec } from "./egress";
import { Feature, Foundation } from "./feature";

const MAX_RANGES = 200;

/** Who can reach the API server. `addresses` are the cluster's own, where they are known before it exists. */
export function apiServerSettings(
  scope: IConstruct,
  props: AksClusterProps,
  egress: EgressSpec,
  addresses: string[] | undefined,
): Partial<KubernetesClusterConfig> {
  const { privateCluster, privateDnsZoneId, publicAccessCidrs: ranges } = props;
  checkResourceId(scope, "privateDnsZoneId", privateDnsZoneId, "Microsoft.Network/privateDnsZones");
  if (privateDnsZoneId !== undefined && !privateCluster) {
    fail(scope, "privateDnsZoneId is set, but privateCluster is not.", "Set privateCluster, or remove the zone.");
  }
  if (privateCluster === true && ranges) {
    fail(scope, "privateCluster and publicAccessCidrs are both set.", "Remove one: ranges guard a public endpoint.");
  }
  if (isKnown(ranges)) {
    ranges.forEach((range) => Cidr.parse(scope, "An authorized range", range));
    if (ranges.length === 0) fail(scope, "publicAccessCidrs is empty.", "List where Terraform runs, or leave it out.");
  }
  // AKS admits its own load balancer's addresses by itself, and with VNet integration nodes do not leave the network.
  const admitted = egress.outboundType === "loadBalancer" || (props.apiServerVnetIntegration && !addresses?.length);
  const all = admitted ? deepText(ranges) : ranges && withOwnEgress(scope, ranges, egress, addresses);
  return {
    privateClusterEnabled: privateCluster,
    privateDnsZoneId: text(privateDnsZoneId),
    apiServerAccessProfile: all && { authorizedIpRanges: all },
  };
}

/** The control plane's role on the whole network covers this subnet. */
export function apiServerIntegration(
  { cluster, network }: Foundation,
  { cidr, subnetId }: AksApiServerSubnet,
): Feature {
  const prop = "apiServerVnetIntegration";
  checkResourceId(cluster, `${prop}.subnetId`, subnetId, SUBNET);
  const given = [cidr, subnetId].filter((value) => value !== undefined).length;
  if (!network && given > 0) fail(cluster, `${prop} names a subnet, but AKS manages the network.`, "Pass {}.");
  if (network && given !== 1) fail(cluster, `${prop} needs exactly one of cidr and subnetId.`, "Give it one.");
  const range = Cidr.parse(cluster, `${prop}.cidr`, cidr);
  if (range && range.prefix > 28) fail(cluster, `${prop}.cidr is "${range}".`, "Use a /28 or larger.");
  const id = subnetId ?? network?.delegateSubnet("api", `${prop}.cidr`, cidr!, MANAGED_CLUSTERS);
  return {
    complete(resource) {
      const integration = { virtualNetworkIntegrationEnabled: true, subnetId: text(id) };
      resource.putApiServerAccessProfile({ ...resource.apiServerAccessProfileInput, ...integration });
    },
  };
}

/** Nodes reach a public API server from the cluster's egress addresses, and never join if those are shut out. */
function withOwnEgress(scope: IConstruct, ranges: string[], egress: EgressSpec, addresses?: string[]): string[] {
  if (!addresses?.length) {
    const remedy =
      egress.outboundType === "managedNATGateway"
        ? "Use AksEgress.natGateway(), whose addresses exist before the cluster."
        : "Give the egress its `addresses`.";
    fail(scope, "publicAccessCidrs must include the cluster's own egress addresses, which are not known.", remedy);
  }
  if (!isKnown(ranges) || !isKnown(addresses)) {
    return Token.asList(hcl`concat(${ranges}, formatlist("%s/32", ${addresses}))`);
  }
  const all = [...new Set([...ranges, ...addresses.map((address) => `${address}/32`)])];
  if (all.length > MAX_RANGES) {
    fail(scope, `publicAccessCidrs has ${all.length} entries with the egress.`, `Use at most ${MAX_RANGES}.`);
  }
  return deepText(all);
}
