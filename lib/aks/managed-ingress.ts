import { Token } from "cdktf";
import { Construct } from "constructs";
import { Controller } from "../constructs/controller";
import { Check } from "../model/check";
import { ClusterOptions } from "../model/cluster-options";
import { partOfId } from "../terraform/azure-ids";
import { deepText, hcl } from "../terraform/text";
import { checkPattern, fail, isKnown, requireKnown, warn } from "../util/errors";
import { isOpaque } from "../util/tokens";
import { Feature, Foundation, namedIds } from "./feature";
import { assignToIdentity } from "./roles";

/** The application routing add-on, whose ingress class is `webapprouting.kubernetes.azure.com`. */
export interface AksManagedIngress {
  /**
   * Up to five zones, public or private, in which it keeps records: any name that stays the same, to a resource ID. The
   * public ones must share a resource group, and so must the private ones.
   * @default - none
   */
  readonly dnsZoneIds?: Record<string, string>;
  /**
   * Put its load balancer inside the virtual network.
   * @default false
   */
  readonly internal?: boolean;
  /**
   * How long a destroy gives it to delete the records of drained Ingresses. It looks every three minutes.
   * @default 210
   */
  readonly dnsSettleSeconds?: number;
}

const NAMESPACE = "app-routing-system";
const ZONE =
  /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers\/Microsoft\.Network\/(private)?dnsZones\/[^/]+$/i;
const isPrivate = (zoneId: string): boolean => /\/privateDnsZones\//i.test(zoneId);

/** @internal The add-on would recreate its Service for as long as the drain deleted it. It goes with the cluster. */
export function sparingManagedIngress<T extends ClusterOptions & { managedIngress?: AksManagedIngress }>(props: T): T {
  if (!props.managedIngress) return props;
  const { excludeNamespaces: own = [] } = props.drain ?? {};
  const excludeNamespaces = isOpaque(own) ? Token.asList(hcl`concat(${own}, [${NAMESPACE}])`) : [...own, NAMESPACE];
  return { ...props, drain: { ...props.drain, excludeNamespaces } };
}

/** @internal */
export function managedIngress({ cluster }: Foundation, options: AksManagedIngress): Feature {
  const { internal, dnsSettleSeconds: settleSeconds = 210 } = options;
  requireKnown(cluster, "managedIngress.internal", internal);
  const zones = namedIds(cluster, "managedIngress.dnsZoneIds", options.dnsZoneIds);
  const dnsZoneIds = zones.map(([, id]) => id);
  checkZones(cluster, dnsZoneIds);
  const remedy = "Move to the Traefik controller, applicationGateway or the Gateway API.";
  warn(cluster, "managedIngress installs Ingress NGINX, which is retired and gets no more security patches.", remedy);
  return {
    settings: {
      webAppRouting: { dnsZoneIds: deepText(dnsZoneIds), defaultNginxController: internal ? "Internal" : undefined },
    },
    complete(resource) {
      const { objectId } = resource.webAppRouting.webAppRoutingIdentity.get(0);
      for (const [name, scope] of zones) {
        assignToIdentity(cluster, `ingress_zone_${name}`, objectId, { role: roleOn(scope), scope });
      }
      cluster.stages.controllers._expect(cluster.homeScope, Check.rollout({ namespace: NAMESPACE, name: "nginx" }));
      if (zones.length === 0 || cluster.orderingOnly) return;
      // Its external-dns holds no finalizer, so only time shows that the records have gone.
      new Controller(new Construct(cluster.homeScope, "managed_ingress"), "controller", { cluster, settleSeconds });
    },
  };
}

function roleOn(zoneId: string): string {
  const [open, closed] = ["DNS Zone Contributor", "Private DNS Zone Contributor"];
  if (isKnown(zoneId)) return isPrivate(zoneId) ? closed : open;
  return hcl`strcontains(lower(${zoneId}), "/privatednszones/") ? ${closed} : ${open}`;
}

function checkZones(scope: Construct, ids: string[]): void {
  const prop = "managedIngress.dnsZoneIds";
  if (ids.length > 5) fail(scope, `${prop} has ${ids.length} zones.`, "Use at most 5.");
  for (const id of ids) checkPattern(scope, `An entry of ${prop}`, id, ZONE, "a DNS zone's resource ID");
  for (const kind of [false, true]) {
    const ofKind = ids.filter((id) => isKnown(id) && isPrivate(id) === kind);
    const groups = new Set(ofKind.map((id) => partOfId(id, "resourceGroup").toLowerCase()));
    if (groups.size < 2) continue;
    const problem = `${prop} has ${kind ? "private" : "public"} zones in the groups ${[...groups].join(" and ")}.`;
    fail(scope, problem, "Use zones of one resource group.");
  }
}
