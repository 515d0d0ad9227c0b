import { IPv4 } from "ipaddr.js";
import type { Timeline } from "../support/timeline";
import { alreadyExists, type Api, DONE, notFound, refuse, relative } from "./api";

const COLLECTION = "projects/*/(?:global/(?:networks|firewalls)|regions/*/(?:subnetworks|routers))";
const DEFAULTS: Record<string, object> = {
  network: { networkFirewallPolicyEnforcementOrder: "AFTER_CLASSIC_FIREWALL" },
  subnetwork: { purpose: "PRIVATE", stackType: "IPV4_ONLY", fingerprint: "AA==" },
  firewall: { direction: "INGRESS" },
};

export function overlap(a: string, b: string): boolean {
  const [first, second] = [IPv4.parseCIDR(a), IPv4.parseCIDR(b)];
  return first[0].match(second[0], Math.min(first[1], second[1]));
}

/** Networks, subnets, routers with their NATs, and firewall rules. */
export class Compute {
  /** By relative link. */
  readonly resources = new Map<string, any>();
  /** Each names what outside this API still uses a network or a subnet. */
  readonly users: ((link: string) => string | undefined)[] = [];

  constructor(
    api: Api,
    private readonly timeline: Timeline,
  ) {
    api.on(`POST /compute/v1/(${COLLECTION})`, (body, collection) => this.insert(collection, body));
    api.on(`GET /compute/v1/(${COLLECTION}/*)`, (_, link) => this.get(link));
    api.on(`PATCH /compute/v1/(${COLLECTION}/*)`, (body, link) => this.patch(link, body));
    api.on(`DELETE /compute/v1/(${COLLECTION}/*)`, (_, link) => this.remove(link));
  }

  get(link: string): any {
    return this.resources.get(relative(link)) ?? notFound(relative(link));
  }

  /** All of a kind, or those in one network. */
  list(kind: string, network?: string): any[] {
    const inNetwork = (resource: any) => !network || relative(resource.network) === relative(network);
    return [...this.resources.values()].filter(
      (resource) => resource.kind === `compute#${kind}` && inNetwork(resource),
    );
  }

  rangesOf(network: string): string[] {
    return this.list("subnetwork", network).flatMap(rangesOfSubnet);
  }

  /** Whether both the nodes and the pods of a subnet have a way out. */
  hasNat(link: string): boolean {
    const subnet = this.resources.get(relative(link));
    const covers = (nat: any) =>
      nat.sourceSubnetworkIpRangesToNat === "ALL_SUBNETWORKS_ALL_IP_RANGES" ||
      nat.subnetworks?.some(
        (entry: any) => relative(entry.name) === relative(link) && entry.sourceIpRangesToNat.includes("ALL_IP_RANGES"),
      );
    return !!subnet && this.natsBeside(subnet).some(covers);
  }

  insert(collection: string, body: any): object {
    const link = `${collection}/${body.name}`;
    const kind = collection.split("/").at(-1)!.slice(0, -1);
    if (!/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(body.name)) refuse(`Invalid value for 'name': '${body.name}'.`);
    if (this.resources.has(link)) alreadyExists(link);
    if (kind !== "network") this.get(body.network);
    if (kind === "subnetwork") {
      if (body.ipv6AccessType === "INTERNAL" && !this.get(body.network).enableUlaInternalIpv6) {
        refuse("An internal IPv6 range needs a network with ULA internal IPv6.");
      }
      const taken = this.rangesOf(body.network);
      for (const range of rangesOfSubnet(body)) {
        const other = taken.find((candidate) => overlap(candidate, range));
        if (other) refuse(`Invalid IPCidrRange: ${range} conflicts with existing range ${other}.`);
        taken.push(range);
      }
    }
    const selfLink = `https://www.googleapis.com/compute/v1/${link}`;
    const region = /regions\/([^/]+)/.exec(link)?.[1];
    this.resources.set(link, { ...DEFAULTS[kind], ...body, kind: `compute#${kind}`, id: "1", selfLink, region });
    this.timeline.record(`${kind} created ${body.name}`);
    return DONE;
  }

  private patch(link: string, body: any): object {
    const resource = this.get(link);
    if (resource.kind === "compute#router" && "nats" in body) this.setNats(resource, body.nats ?? []);
    Object.assign(resource, body);
    return DONE;
  }

  private setNats(router: any, nats: any[]): void {
    const before: any[] = router.nats ?? [];
    const all = [...this.natsBeside(router).filter((nat) => !before.includes(nat)), ...nats];
    if (all.length > 1 && all.some((nat) => nat.sourceSubnetworkIpRangesToNat.startsWith("ALL_SUBNETWORKS"))) {
      refuse("A NAT for all subnetworks cannot share its network and region with another NAT.");
    }
    for (const nat of nats) for (const { name } of nat.subnetworks ?? []) this.get(name);
    const missing = (from: any[], other: any[]) => from.filter((a) => !other.some((b) => b.name === a.name));
    for (const { name } of missing(nats, before)) this.timeline.record(`nat created ${name}`);
    for (const { name } of missing(before, nats)) this.timeline.record(`nat deleted ${name}`);
  }

  private natsBeside({ network, region }: any): any[] {
    return this.list("router", network).flatMap((router) => (router.region === region && router.nats) || []);
  }

  private remove(link: string): object {
    const { kind, name } = this.get(link);
    const uses = (other: any) =>
      relative(other.network) === link ||
      other.nats?.some((nat: any) => nat.subnetworks?.some((entry: any) => relative(entry.name) === link));
    const user = [...this.resources.values()].find(uses)?.name ?? this.users.map((find) => find(link)).find(Boolean);
    if (user) refuse(`The resource '${link}' is already being used by '${user}'`, "resourceInUseByAnotherResource");
    this.resources.delete(link);
    this.timeline.record(`${kind.replace("compute#", "")} deleted ${name}`);
    return DONE;
  }
}

function rangesOfSubnet(subnet: any): string[] {
  return [subnet, ...(subnet.secondaryIpRanges ?? [])].map((range) => range.ipCidrRange);
}
