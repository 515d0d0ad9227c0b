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
   * Fewer cost less, but the zones that share one lose their egress together. With 0 there is no route out, and nodes
   * reach AWS through VPC endpoints.
   * @default - one in each zone
   */
  readonly natGateways?: number;
  /**
   * AWS services to reach through VPC endpoints, such as "logs". Giving a list, even an empty one, also creates the
   * endpoints that nodes and the ready-made controllers need.
   * @default - none, or with `natGateways: 0` only those that are needed
   */
  readonly endpoints?: string[];
  /**
   * A second range for pods alone, from /16 to /22, such as "100.64.0.0/16". Each zone gets an eighth of it. Adding it
   * rolls the nodes. A plan that would change or remove it is refused.
   * @default - pods share their nodes' subnets
   */
  readonly podCidr?: string;
  /**
   * Give instances in the public subnets a public address, which a node group there needs.
   * @default false
   */
  readonly publicAddresses?: boolean;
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
  /**
   * Subnets for pods alone: each zone's name, to a subnet in it. Every zone that has nodes needs one.
   * @default - pods share their nodes' subnets
   */
  readonly podSubnetIds?: Record<string, string>;
}

interface ZonePlan {
  readonly name?: string;
  readonly privateCidr: string;
  readonly publicCidr: string;
  readonly podCidr?: string;
}

export interface NetworkPlan {
  readonly cidr: string;
  readonly podCidr?: string;
  readonly natGateways: number;
  /** Undefined for a VPC with no endpoints at all. */
  readonly endpoints?: string[];
  readonly publicAddresses?: boolean;
  readonly zones: ZonePlan[];
}

const DEFAULT_CIDR = "10.0.0.0/16";
const MAX_ZONES = 6;
const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

/** A zone's ranges depend on its position alone, so that a further zone moves no subnet. */
export function planNetwork(scope: IConstruct, options: EksNetworkOptions = {}): NetworkPlan {
  const { cidr = DEFAULT_CIDR, zones, podCidr } = options;
  for (const prop of ["zones", "zoneCount", "natGateways", "endpoints"] as const)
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
  checkInteger(scope, "network.natGateways", options.natGateways, 0, count);

  for (const service of options.endpoints ?? []) checkService(scope, "An item of network.endpoints", service);

  checkDisjoint(scope, [vpcRange(scope, "network.cidr", cidr), vpcRange(scope, "network.podCidr", podCidr)]);
  const part = (whole: string, bits: number, index: number): string =>
    Cidr.parse(scope, "", whole)?.subnet(bits, index).toString() ?? Fn.cidrsubnet(whole, bits, index);
  return {
    cidr,
    podCidr,
    endpoints: options.endpoints ?? (options.natGateways === 0 ? [] : undefined),
    publicAddresses: options.publicAddresses,
    natGateways: options.natGateways ?? count,
    // The public subnets share the last eighth.
    zones: Array.from({ length: count }, (_, index) => ({
      name: zones?.[index],
      privateCidr: part(cidr, 3, index),
      publicCidr: part(cidr, 6, 56 + index),
      podCidr: podCidr && part(podCidr, 3, index),
    })),
  };
}

function vpcRange(scope: IConstruct, prop: string, cidr: string | undefined): Cidr | undefined {
  const range = Cidr.parse(scope, prop, cidr);
  if (range && (range.prefix < 16 || range.prefix > 22)) {
    fail(
      scope,
      `${prop} is "${cidr}".`,
      "Use a range from /16, the largest VPC, to /22, which just holds the subnets.",
    );
  }
  return range;
}

export function checkService(scope: IConstruct, prop: string, service: string): void {
  requireKnown(scope, prop, service);
  const rule = `the end of an endpoint's service name, such as "logs" or "ecr.api"`;
  checkPattern(scope, prop, service, /^(?!(cn\.)?com\.)[a-z0-9]+([-.][a-z0-9]+)*$/, rule);
}

export function checkSecurityGroupIds(scope: IConstruct, prop: string, ids: string[] | undefined): void {
  for (const id of isKnown(ids) ? ids : []) {
    checkPattern(scope, `An item of ${prop}`, id, /^sg-\w+$/, 'an ID like "sg-0a1b2c3d"');
  }
}

export function checkZonesInRegion(scope: IConstruct, zones: string[] = [], region: string | undefined): void {
  const foreign = isKnown(region) && zones.find((zone) => isKnown(zone) && zone.slice(0, -1) !== region);
  if (foreign)
    fail(scope, `network.zones has "${foreign}", but the AWS provider is for ${region}.`, "Name zones of that region.");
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
  requireKnown(scope, "existingNetwork.podSubnetIds", network.podSubnetIds);
  const podSubnetIds = network.podSubnetIds && Object.values(network.podSubnetIds);
  checkSubnetIds(scope, "existingNetwork.podSubnetIds", podSubnetIds, 1);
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
