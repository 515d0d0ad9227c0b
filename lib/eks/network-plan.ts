import { Fn } from "cdktf";
import { IConstruct } from "constructs";
import { checkDisjoint, Cidr } from "../util/cidr";
import { checkInteger, checkPattern, fail, isKnown, requireKnown } from "../util/errors";

/** The VPC that a cluster creates: a private and a public subnet in each zone. */
export interface EksNetworkOptions {
  /**
   * From /16 to /22. Each private subnet takes an eighth of it, and each public one a sixty-fourth.
   * Changing it replaces the VPC and the cluster.
   * @default "10.0.0.0/16"
   */
  readonly cidr?: string;
  /**
   * Two to six zone names. A zone's position decides its ranges, so never reorder them.
   * @default - the region's first `zoneCount` zones that EKS supports, kept from then on
   */
  readonly zones?: string[];
  /**
   * From 2 to 6, in place of `zones`. A change replaces the node groups that name no subnets.
   * @default 3
   */
  readonly zoneCount?: number;
  /**
   * Fewer cost less, but the zones that share one lose their egress together.
   * @default - one in each zone
   */
  readonly natGateways?: number;
}

/** A VPC of your own. The library neither changes nor tags it. */
export interface EksExistingNetwork {
  /** The VPC of the subnets. EKS cannot move a cluster to another. */
  readonly vpcId: string;
  /** Subnets for the nodes, in at least two zones, with a route out or with VPC endpoints. */
  readonly subnetIds: string[];
  /**
   * Subnets for the control plane's interfaces, in at least two zones. EKS never lets those zones change.
   * @default - `subnetIds`
   */
  readonly controlPlaneSubnetIds?: string[];
  /**
   * The VPC's range, if `serviceCidr` is to be checked against it.
   * @default - not checked
   */
  readonly cidr?: string;
}

export interface NetworkPlan {
  readonly cidr: string;
  readonly natGateways: number;
  readonly zones: { readonly name?: string; readonly privateCidr: string; readonly publicCidr: string }[];
}

const DEFAULT_CIDR = "10.0.0.0/16";
const MAX_ZONES = 6;
const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

/** A zone's ranges depend on its position alone, so that a further zone moves no subnet. */
export function planNetwork(scope: IConstruct, options: EksNetworkOptions = {}): NetworkPlan {
  const { cidr = DEFAULT_CIDR, zones } = options;
  for (const prop of ["zones", "zoneCount", "natGateways"] as const)
    requireKnown(scope, `network.${prop}`, options[prop]);
  if (zones && options.zoneCount !== undefined) fail(scope, "network has both zones and zoneCount.", "Give only one.");
  const count = zones?.length ?? options.zoneCount ?? 3;
  checkInteger(scope, zones ? "The number of network.zones" : "network.zoneCount", count, 2, MAX_ZONES);
  zones?.forEach((zone, index) => {
    checkPattern(
      scope,
      `network.zones[${index}]`,
      zone,
      /^[a-z]+(-[a-z]+)+-\d+[a-z]$/,
      'a zone name such as "eu-west-1a"',
    );
    if (zones.indexOf(zone) !== index) fail(scope, `network.zones has "${zone}" twice.`, "Name each zone once.");
  });
  checkInteger(scope, "network.natGateways", options.natGateways, 1, count);

  const range = Cidr.parse(scope, "network.cidr", cidr);
  if (range && (range.prefix < 16 || range.prefix > 22)) {
    fail(
      scope,
      `network.cidr is "${cidr}".`,
      "Use a range from /16, the largest VPC, to /22, which just holds the subnets.",
    );
  }
  const subnet = (bits: number, index: number): string =>
    range ? range.subnet(bits, index).toString() : Fn.cidrsubnet(cidr, bits, index);
  return {
    cidr,
    natGateways: options.natGateways ?? count,
    // The public subnets share the last eighth.
    zones: Array.from({ length: count }, (_, index) => ({
      name: zones?.[index],
      privateCidr: subnet(3, index),
      publicCidr: subnet(6, 56 + index),
    })),
  };
}

export function checkZonesInRegion(scope: IConstruct, zones: string[] = [], region: string | undefined): void {
  const stray = isKnown(region) && zones.find((zone) => isKnown(zone) && zone.slice(0, -1) !== region);
  if (stray)
    fail(scope, `network.zones has "${stray}", but the AWS provider is for ${region}.`, "Name zones of that region.");
}

export function checkSubnetIds(scope: IConstruct, prop: string, ids: string[] | undefined, minimum: number): void {
  if (!isKnown(ids)) return;
  if (new Set(ids).size < minimum) {
    const remedy = minimum > 1 ? "EKS needs subnets in at least two zones." : "Name at least one.";
    fail(scope, `${prop} has ${new Set(ids).size} distinct subnet(s).`, remedy);
  }
  ids.forEach((id, index) =>
    checkPattern(scope, `${prop}[${index}]`, id, /^subnet-\w+$/, 'an ID like "subnet-0a1b2c3d"'),
  );
}

export function checkExistingNetwork(scope: IConstruct, network: EksExistingNetwork): void {
  checkPattern(scope, "existingNetwork.vpcId", network.vpcId, /^vpc-\w+$/, 'an ID like "vpc-0a1b2c3d"');
  checkSubnetIds(scope, "existingNetwork.subnetIds", network.subnetIds, network.controlPlaneSubnetIds ? 1 : 2);
  checkSubnetIds(scope, "existingNetwork.controlPlaneSubnetIds", network.controlPlaneSubnetIds, 2);
}

export function checkServiceCidr(scope: IConstruct, serviceCidr: string | undefined, vpc: Cidr | undefined): void {
  const range = Cidr.parse(scope, "serviceCidr", serviceCidr);
  if (!range) return;
  const isPrivate = PRIVATE_RANGES.some((block) => Cidr.parse(scope, "", block)?.contains(range));
  if (!isPrivate || range.prefix < 12 || range.prefix > 24) {
    fail(scope, `serviceCidr is "${serviceCidr}".`, `Use a range from /12 to /24 within ${PRIVATE_RANGES.join(", ")}.`);
  }
  checkDisjoint(scope, [range, vpc]);
}
