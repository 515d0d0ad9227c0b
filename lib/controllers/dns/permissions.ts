import type { AksGrant } from "../../aks/types";
import type { IEksCluster } from "../../eks/types";
import type { GkeGrant } from "../../gke/types";
import { DnsZone } from "./zone";

export function route53Arns({ partition }: IEksCluster, zones: DnsZone[]): string[] {
  return zones.map((zone) => `arn:${partition}:route53:::hostedzone/${zone._id}`);
}

export function azureGrants(zones: DnsZone[]): Record<string, AksGrant> {
  return Object.fromEntries(zones.map((zone) => [keyOf(zone), { role: "DNS Zone Contributor", scope: zone._id }]));
}

export function googleGrants(zones: DnsZone[]): Record<string, GkeGrant> {
  return Object.fromEntries(
    zones.map((zone) => [keyOf(zone), { role: "roles/dns.admin", project: zone._project, dnsZone: zone._id }]),
  );
}

function keyOf({ domain }: DnsZone): string {
  return `zone-${domain}`;
}
