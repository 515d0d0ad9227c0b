import { ICluster, IWorkloadIdentity, WorkloadIdentityOptions } from "../..";
import { azureGrants, googleGrants, route53Arns } from "../dns/permissions";
import { azurePlace, DnsZone } from "../dns/zone";
import { isAks, isEks, isGke } from "../support/platform";
import { allow } from "../support/policy";
import { Values } from "../support/values";

interface Dns01 {
  readonly identity: IWorkloadIdentity;
  /** An ACME solver for each zone. */
  readonly solvers: Values[];
}

/** Each solver names its zone, so cert-manager needs no permission to list zones. */
export function dns01(cluster: ICluster, account: WorkloadIdentityOptions, zones: DnsZone[]): Dns01 | undefined {
  if (zones.length === 0) return undefined;
  const using = (identity: IWorkloadIdentity, solver: (zone: DnsZone) => Values): Dns01 => ({
    identity,
    solvers: zones.map((zone) => ({ selector: { dnsZones: [zone.domain] }, dns01: solver(zone) })),
  });

  if (isEks(cluster)) {
    const arns = route53Arns(cluster, zones);
    const onlyTxt = { "ForAllValues:StringEquals": { "route53:ChangeResourceRecordSetsRecordTypes": ["TXT"] } };
    const statements = [
      allow(["route53:GetChange"], [`arn:${cluster.partition}:route53:::change/*`]),
      allow(["route53:ChangeResourceRecordSets", "route53:ListResourceRecordSets"], arns, onlyTxt),
    ];
    const identity = cluster.addWorkloadIdentity("controller", { ...account, statements });
    return using(identity, (zone) => ({ route53: { hostedZoneID: zone._id, region: cluster.region } }));
  }
  if (isAks(cluster)) {
    const identity = cluster.addWorkloadIdentity("controller", { ...account, grants: azureGrants(zones) });
    return using(identity, (zone) => ({
      azureDNS: {
        hostedZoneName: zone.domain,
        subscriptionID: azurePlace(zone).subscriptionId,
        resourceGroupName: azurePlace(zone).resourceGroup,
        managedIdentity: { clientID: identity.clientId },
      },
    }));
  }
  if (!isGke(cluster)) return undefined;
  const identity = cluster.addWorkloadIdentity("controller", { ...account, grants: googleGrants(zones) });
  return using(identity, (zone) => ({
    cloudDNS: { project: zone._project ?? cluster.project, hostedZoneName: zone._id },
  }));
}
