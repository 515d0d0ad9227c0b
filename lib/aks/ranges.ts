import { IConstruct } from "constructs";
import { hcl } from "../terraform/text";
import { checkDisjoint, Cidr } from "../util/cidr";
import { checkPattern, fail, isKnown } from "../util/errors";

export interface ServiceRange {
  readonly serviceCidr: string;
  readonly dnsServiceIp: string;
}

const RESERVED = ["169.254.0.0/16", "172.30.0.0/16", "172.31.0.0/16", "192.0.2.0/24"];

/** AKS's own default, 10.0.0.0/16, collides with the most common network of all. */
const SERVICE_CIDR = "10.245.0.0/16";

export function checkAddress(scope: IConstruct, prop: string, address: string | undefined): void {
  checkPattern(scope, prop, address, /^(\d{1,3}\.){3}\d{1,3}$/, "an IPv4 address, with no prefix");
}

export function serviceRange(scope: IConstruct, serviceCidr: string = SERVICE_CIDR, address?: string): ServiceRange {
  const range = Cidr.parse(scope, "serviceCidr", serviceCidr);
  if (range && (range.prefix <= 12 || range.prefix > 28)) {
    fail(scope, `serviceCidr is "${serviceCidr}".`, "Use a range from /13 to /28.");
  }
  checkAddress(scope, "dnsServiceIp", address);
  const dns = isKnown(address) ? Cidr.parse(scope, "dnsServiceIp", `${address}/32`) : undefined;
  if (range && dns) {
    const remedy = `Use one such as ${range.host(10)}, or leave it out.`;
    if (!range.contains(dns)) fail(scope, `dnsServiceIp (${address}) is outside serviceCidr (${range}).`, remedy);
    if ([0, 1, range.size - 1].some((offset) => range.host(offset) === address)) {
      fail(scope, `dnsServiceIp (${address}) is an address that serviceCidr (${range}) keeps for itself.`, remedy);
    }
  }
  return { serviceCidr, dnsServiceIp: address ?? range?.host(10) ?? hcl`cidrhost(${serviceCidr}, 10)` };
}

/** `inner` holds the service and pod ranges; `outer`, ranges of the virtual network that must be disjoint. */
export function checkRanges(scope: IConstruct, inner: (Cidr | undefined)[], outer: (Cidr | undefined)[]): void {
  const reserved = RESERVED.map((range) => Cidr.parse(scope, "a range that AKS reserves", range));
  checkDisjoint(scope, [...inner, ...outer, ...reserved]);
}

export function managedSubnet(scope: IConstruct): Cidr | undefined {
  return Cidr.parse(scope, "the subnet that AKS manages", "10.224.0.0/16");
}
