import type { KubernetesClusterConfig } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { Token } from "cdktf";
import { IConstruct } from "constructs";
import { deepText, hcl, text } from "../terraform/text";
import { Cidr } from "../util/cidr";
import { fail, isKnown } from "../util/errors";
import { AksClusterProps } from "./cluster-props";
import { EgressSpec } from "./egress";
import { checkResourceId } from "./ids";

const MAX_RANGES = 200;

/** Who can reach the API server. `addresses` are the cluster's own, where they are known before it exists. */
export function apiServerSettings(
  scope: IConstruct,
  { privateCluster, privateDnsZoneId, authorizedIpRanges: ranges }: AksClusterProps,
  egress: EgressSpec,
  addresses: string[] | undefined,
): Partial<KubernetesClusterConfig> {
  checkResourceId(scope, "privateDnsZoneId", privateDnsZoneId, "Microsoft.Network/privateDnsZones");
  if (privateDnsZoneId !== undefined && !privateCluster) {
    fail(scope, "privateDnsZoneId is set, but privateCluster is not.", "Set privateCluster, or remove the zone.");
  }
  if (privateCluster === true && ranges) {
    fail(scope, "privateCluster and authorizedIpRanges are both set.", "Remove one: ranges guard a public endpoint.");
  }
  return {
    privateClusterEnabled: privateCluster,
    privateDnsZoneId: text(privateDnsZoneId),
    apiServerAccessProfile: ranges && { authorizedIpRanges: withOwnEgress(scope, ranges, egress, addresses) },
  };
}

/** Nodes reach a public API server from the cluster's egress addresses, and never join if those are shut out. */
function withOwnEgress(scope: IConstruct, ranges: string[], egress: EgressSpec, addresses?: string[]): string[] {
  if (isKnown(ranges)) {
    ranges.forEach((range) => Cidr.parse(scope, "An authorized range", range));
    if (ranges.length === 0) fail(scope, "authorizedIpRanges is empty.", "List where Terraform runs, or leave it out.");
  }
  // AKS admits its own load balancer's addresses by itself.
  if (egress.outboundType === "loadBalancer") return deepText(ranges);
  if (!addresses?.length) {
    const remedy =
      egress.outboundType === "managedNATGateway"
        ? "Use AksEgress.natGateway(), whose addresses exist before the cluster."
        : "Give the egress its `addresses`.";
    fail(scope, "authorizedIpRanges must include the cluster's own egress addresses, which are not known.", remedy);
  }
  if (!isKnown(ranges) || !isKnown(addresses)) {
    return Token.asList(hcl`concat(${ranges}, formatlist("%s/32", ${addresses}))`);
  }
  const all = [...new Set([...ranges, ...addresses.map((address) => `${address}/32`)])];
  if (all.length > MAX_RANGES) {
    fail(scope, `authorizedIpRanges has ${all.length} entries with the egress.`, `Use at most ${MAX_RANGES}.`);
  }
  return deepText(all);
}
