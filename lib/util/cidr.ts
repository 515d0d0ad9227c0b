import { IConstruct } from "constructs";
import * as ipaddr from "ipaddr.js";
import { fail, isKnown } from "./errors";

/** An IPv4 range, with the name of the prop that it came from. */
export class Cidr {
  /** Undefined for an absent value or a token. Fails on anything else that is not the start of an IPv4 range. */
  public static parse(scope: IConstruct, label: string, text: string | undefined): Cidr | undefined {
    if (!isKnown(text)) return undefined;
    if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(text)) {
      fail(scope, `${label} is ${JSON.stringify(text)}, which is not an IPv4 range.`, 'Write it like "10.0.0.0/16".');
    }
    const [address, prefix] = ipaddr.IPv4.parseCIDR(text);
    const range = new Cidr(label, toNumber(ipaddr.IPv4.networkAddressFromCIDR(text)), prefix);
    if (range.first !== toNumber(address)) {
      fail(scope, `${label} is "${text}", which is not the start of its range.`, `Use "${range}".`);
    }
    return range;
  }

  private constructor(
    public readonly label: string,
    private readonly first: number,
    public readonly prefix: number,
  ) {}

  public get size(): number {
    return 2 ** (32 - this.prefix);
  }

  public contains(other: Cidr): boolean {
    return this.first <= other.first && other.first + other.size <= this.first + this.size;
  }

  public overlaps(other: Cidr): boolean {
    return this.contains(other) || other.contains(this);
  }

  /** The address at an offset, as Terraform's `cidrhost` counts. */
  public host(offset: number): string {
    if (offset < 0 || offset >= this.size) throw new RangeError(`${this} has no address ${offset}`);
    const value = this.first + offset;
    return ipaddr.fromByteArray([24, 16, 8, 0].map((shift) => (value >>> shift) & 255)).toString();
  }

  /** As Terraform's `cidrsubnet`. */
  public subnet(newBits: number, index: number): Cidr {
    const prefix = this.prefix + newBits;
    if (prefix > 32 || index < 0 || index >= 2 ** newBits) throw new RangeError(`${this} has no /${prefix} ${index}`);
    return new Cidr(this.label, this.first + index * 2 ** (32 - prefix), prefix);
  }

  public toString(): string {
    return `${this.host(0)}/${this.prefix}`;
  }
}

/** Fails on the first two ranges that overlap, naming both. */
export function checkDisjoint(scope: IConstruct, ranges: (Cidr | undefined)[]): void {
  const known = ranges.filter((range) => range !== undefined);
  known.forEach((a, index) => {
    const b = known.slice(index + 1).find((other) => other.overlaps(a));
    if (b) fail(scope, `${a.label} (${a}) overlaps ${b.label} (${b}).`, "Choose ranges that share no address.");
  });
}

function toNumber(address: ipaddr.IPv4): number {
  return address.octets.reduce((sum, octet) => sum * 256 + octet, 0);
}
