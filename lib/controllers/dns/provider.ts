import { IConstruct } from "constructs";
import { ICluster, IWorkloadIdentity, WorkloadIdentityOptions } from "../..";
import { hcl } from "../../terraform/text";
import { fail, isKnown } from "../../util/errors";
import { isAks, isEks, isGke } from "../support/platform";
import { actions, allow } from "../support/policy";
import { Values } from "../support/values";
import { azureGrants, googleGrants, route53Arns } from "./permissions";
import { azurePlace, DnsZone } from "./zone";

interface DnsProvider {
  readonly identity: IWorkloadIdentity;
  readonly values: Values;
}

/** external-dns's permissions and settings for the cluster's own cloud. */
export function dnsProvider(
  scope: IConstruct,
  cluster: ICluster,
  account: WorkloadIdentityOptions,
  zones: DnsZone[],
): DnsProvider | undefined {
  if (zones.length === 0) return undefined;
  // A domain filter alone also matches the zones of subdomains, where it has no permissions.
  const extraArgs = { "zone-id-filter": zones.map((zone) => zone._id) };

  if (isEks(cluster)) {
    const onZones = actions("route53:", "ChangeResourceRecordSets ListResourceRecordSets ListTagsForResources");
    const statements = [allow(onZones, route53Arns(cluster, zones)), allow(["route53:ListHostedZones"], ["*"])];
    return {
      identity: cluster.addWorkloadIdentity("controller", { ...account, statements }),
      values: { provider: { name: "aws" }, extraArgs, env: [{ name: "AWS_DEFAULT_REGION", value: cluster.region }] },
    };
  }
  if (isAks(cluster)) {
    const places = zones.map(azurePlace);
    const groups = places.map((one) => `/subscriptions/${one.subscriptionId}/resourceGroups/${one.resourceGroup}`);
    requireOne(scope, "resource group", groups);
    const grants = { ...azureGrants(zones), list: { role: "Reader", scope: groups[0] } };
    const identity = cluster.addWorkloadIdentity("controller", { ...account, grants });
    // It holds no secret, but a Secret is the chart's one way to mount a file.
    const settings = { ...places[0], tenantId: identity.tenantId, useWorkloadIdentityExtension: true };
    const data = { "azure.json": hcl`jsonencode(${settings})` };
    const secretConfiguration = { enabled: true, mountPath: "/etc/kubernetes", data };
    return { identity, values: { provider: { name: "azure" }, secretConfiguration } };
  }
  if (!isGke(cluster)) return undefined;
  const projects = zones.map((zone) => zone._project ?? cluster.project);
  requireOne(scope, "project", projects);
  const grants = { ...googleGrants(zones), list: { role: "roles/dns.reader", project: projects[0] } };
  return {
    identity: cluster.addWorkloadIdentity("controller", { ...account, grants }),
    values: { provider: { name: "google" }, extraArgs: { ...extraArgs, "google-project": projects[0] } },
  };
}

function requireOne(scope: IConstruct, what: string, places: string[]): void {
  const known = new Set(places.filter(isKnown).map((place) => place.toLowerCase()));
  if (known.size < 2) return;
  fail(
    scope,
    `The zones are in ${[...known].join(" and ")}, but external-dns looks in one ${what} only.`,
    `Add an ExternalDns for each ${what}, each with its own releaseName.`,
  );
}
