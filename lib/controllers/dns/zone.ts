import { IConstruct } from "constructs";
import { partOfId } from "../../terraform/azure-ids";
import { ICluster } from "../..";
import { checkPattern, fail, isKnown, requireKnown } from "../../util/errors";

export interface DnsZoneOptions {
  /** Such as `example.com`. It is part of Terraform addresses, so it cannot be a token. */
  readonly domain: string;
}

export interface Route53ZoneOptions extends DnsZoneOptions {
  /** Such as `Z0123456789ABC`, without `/hostedzone/`. */
  readonly hostedZoneId: string;
}

export interface AzureZoneOptions extends DnsZoneOptions {
  /** The resource ID of a public zone. */
  readonly id: string;
}

export interface GoogleZoneOptions extends DnsZoneOptions {
  /** The managed zone's name, not its domain. */
  readonly name: string;
  /**
   * The ID of the project that has the zone.
   * @default - the cluster's project
   */
  readonly project?: string;
}

/** A zone that exists in the cluster's cloud. A controller that is given one gets permissions on that zone only. */
export class DnsZone {
  /** A Route 53 hosted zone, for EKS. */
  public static route53({ domain, hostedZoneId }: Route53ZoneOptions): DnsZone {
    return new DnsZone("eks", domain, hostedZoneId);
  }

  /** An Azure DNS zone, for AKS. */
  public static azure({ domain, id }: AzureZoneOptions): DnsZone {
    return new DnsZone("aks", domain, id);
  }

  /** A Cloud DNS managed zone, for GKE. */
  public static google({ domain, name, project }: GoogleZoneOptions): DnsZone {
    return new DnsZone("gke", domain, name, project);
  }

  /** In lower case, without a dot at the end. */
  public readonly domain: string;
  /** @internal */
  public readonly _platform: string;
  /** @internal What its cloud calls it. */
  public readonly _id: string;
  /** @internal */
  public readonly _project?: string;

  private constructor(platform: string, domain: string, id: string, project?: string) {
    this.domain = isKnown(domain) ? domain.toLowerCase().replace(/\.$/, "") : domain;
    this._platform = platform;
    this._id = id;
    this._project = project;
  }
}

const CLOUDS: Record<string, { factory: string; prop: string; pattern: RegExp; rule: string }> = {
  eks: {
    factory: "route53",
    prop: "hostedZoneId",
    pattern: /^[A-Z0-9]{1,32}$/,
    rule: 'an ID such as "Z0123456789ABC"',
  },
  aks: {
    factory: "azure",
    prop: "id",
    pattern: /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers\/Microsoft\.Network\/dnsZones\/[^/]+$/i,
    rule: "/subscriptions/…/resourceGroups/…/providers/Microsoft.Network/dnsZones/…",
  },
  gke: {
    factory: "google",
    prop: "name",
    pattern: /^[a-z]([-a-z0-9]*[a-z0-9])?$/,
    rule: "the zone's name, not its domain",
  },
};

/** @internal */
export function checkZones(scope: IConstruct, cluster: ICluster, zones: DnsZone[]): void {
  requireKnown(scope, "dnsZones", zones);
  const seen = new Set<string>();
  for (const { domain, _platform, _id } of zones) {
    const { factory, prop, pattern, rule } = CLOUDS[_platform];
    requireKnown(scope, "A zone's domain", domain);
    checkPattern(scope, "A zone's domain", domain ?? "", /^[a-z0-9_-]+(\.[a-z0-9_-]+)*$/, 'one such as "example.com"');
    checkPattern(scope, `The ${prop} of ${domain}`, _id ?? "", pattern, rule);
    if (_platform !== cluster.platform) {
      const fitting = CLOUDS[cluster.platform] ? `Use DnsZone.${CLOUDS[cluster.platform].factory}, or leave` : "Leave";
      fail(
        scope,
        `${domain} is a DnsZone.${factory}, on which a cluster of the platform "${cluster.platform}" can be given no permissions.`,
        `${fitting} dnsZones out and pass the DNS provider's credentials yourself.`,
      );
    }
    // Route 53 may have a public and a private zone for one domain.
    const key = _platform === "eks" ? `${domain} ${_id}` : domain;
    if (seen.has(key)) fail(scope, `The zone ${domain} is given twice.`, "Remove one.");
    seen.add(key);
  }
}

/** @internal */
export function azurePlace({ _id }: DnsZone): { subscriptionId: string; resourceGroup: string } {
  return { subscriptionId: partOfId(_id, "subscription"), resourceGroup: partOfId(_id, "resourceGroup") };
}
