import type { SecurityGroup } from "@cdktf/provider-aws/lib/security-group";
import type { VpcSecurityGroupIngressRule } from "@cdktf/provider-aws/lib/vpc-security-group-ingress-rule";
import { Construct } from "constructs";
import { hcl, text } from "../terraform/text";
import { Cidr } from "../util/cidr";
import { checkInteger, checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { loadIngressRule, loadSecurityGroup } from "./lazy";
import { IEksCluster } from "./types";

/** What `addIngressRule` takes: one source, and what it may reach. */
export interface EksIngressRuleOptions {
  /**
   * An IPv4 or IPv6 range as the source.
   * @default - another kind of source
   */
  readonly cidr?: string;
  /**
   * A security group's members as the source.
   * @default - another kind of source
   */
  readonly securityGroupId?: string;
  /**
   * A managed prefix list as the source.
   * @default - another kind of source
   */
  readonly prefixListId?: string;
  /**
   * "tcp", "udp", or "all", which takes no ports.
   * @default "tcp"
   */
  readonly protocol?: string;
  /**
   * The port, or the first of a range.
   * @default - none, which only the protocol "all" allows
   */
  readonly port?: number;
  /**
   * The last port of the range.
   * @default - `port`
   */
  readonly toPort?: number;
}

export function createIngressRule(
  scope: Construct,
  id: string,
  cluster: IEksCluster,
  options: EksIngressRuleOptions,
): VpcSecurityGroupIngressRule {
  const { cidr, securityGroupId, prefixListId, protocol = "tcp", port, toPort = port } = options;
  const rule = `Ingress rule "${id}"`;
  const sources = [cidr, securityGroupId, prefixListId].filter((source) => source !== undefined).length;
  if (sources !== 1)
    fail(scope, `${rule} has ${sources} sources.`, "Give one of cidr, securityGroupId and prefixListId.");
  requireKnown(scope, `${rule}: protocol`, protocol);
  checkPattern(scope, `${rule}: protocol`, protocol, /^(tcp|udp|all)$/, '"tcp", "udp" or "all"');
  if (protocol === "all" ? toPort !== undefined : port === undefined) {
    const problem = `${rule} has the protocol "${protocol}" and ${protocol === "all" ? "a" : "no"} port.`;
    fail(scope, problem, 'Give a port for "tcp" and "udp", and none for "all".');
  }
  checkInteger(scope, `${rule}: port`, port, 0, 65_535);
  checkInteger(scope, `${rule}: toPort`, toPort, isKnown(port) ? port : 0, 65_535);
  if (!cidr?.includes(":")) Cidr.parse(scope, `${rule}: cidr`, cidr);

  const ifFamily = (ipv6: boolean): string | undefined => {
    if (isKnown(cidr)) return cidr.includes(":") === ipv6 ? cidr : undefined;
    return cidr && hcl`strcontains(${cidr}, ":") == ${ipv6} ? ${cidr} : null`;
  };
  return new (loadIngressRule().VpcSecurityGroupIngressRule)(scope, `ingress-${id}`, {
    provider: cluster.awsProvider,
    tags: cluster.tags,
    securityGroupId: cluster.clusterSecurityGroupId,
    description: text(id),
    ipProtocol: protocol === "all" ? "-1" : protocol,
    ...{ fromPort: port, toPort, prefixListId, referencedSecurityGroupId: securityGroupId },
    ...{ cidrIpv4: ifFamily(false), cidrIpv6: ifFamily(true) },
  });
}

/** EFA's traffic has no IP addresses, so only rules that name the group itself let it through, in both directions. */
export function createEfaSecurityGroup(scope: Construct, cluster: IEksCluster): SecurityGroup {
  const fromItself = [{ protocol: "-1", fromPort: 0, toPort: 0, selfAttribute: true }];
  return new (loadSecurityGroup().SecurityGroup)(scope, "efa", {
    provider: cluster.awsProvider,
    tags: cluster.tags,
    vpcId: cluster.vpcId,
    name: `${cluster.clusterName}-efa`,
    description: "Between the EFA interfaces of a cluster",
    ingress: fromItself,
    egress: fromItself,
  });
}
