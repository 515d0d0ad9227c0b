/**
 * Left-overs that are known by a tag. The provider turns on a VPC's host names, and attaches a gateway, only once it has the
 * ID to put in state. So one that was ever whole in state counts as used.
 */
import { DEPLOYMENT_TAG } from "../../../protocol/eks-input";
import { type Aws, inVpc } from "../aws-cli";
import { tag, type Tags } from "../sweep-owners";
import type { Kind } from "./kind";

type Described = Record<string, unknown> & { Tags?: Tags };

function tagged(operation: string, field: string, idField: string): Kind["list"] {
  return async (cli, { id }) => {
    const ask = { Filters: [{ Name: `tag:${DEPLOYMENT_TAG}`, Values: [id] }] };
    const all = (await cli.call<Record<string, Described[]>>("ec2", operation, ask))[field];
    return all.filter((one) => tag(one.Tags, DEPLOYMENT_TAG) === id).map((one) => one[idField] as string);
  };
}

async function hasSubnets(cli: Aws, vpcId: string): Promise<boolean> {
  return (await cli.call<{ Subnets: unknown[] }>("ec2", "describe-subnets", inVpc(vpcId))).Subnets.length > 0;
}

const vpcs: Kind = {
  noun: "VPC",
  list: tagged("describe-vpcs", "Vpcs", "VpcId"),
  async isUsed(cli, VpcId) {
    const ask = { VpcId, Attribute: "enableDnsHostnames" };
    type Answer = { EnableDnsHostnames?: { Value?: boolean } };
    const { EnableDnsHostnames } = await cli.call<Answer>("ec2", "describe-vpc-attribute", ask);
    return EnableDnsHostnames?.Value !== false || hasSubnets(cli, VpcId);
  },
  tagsOf: async (cli, id) =>
    (await cli.call<{ Vpcs: Described[] }>("ec2", "describe-vpcs", { VpcIds: [id] })).Vpcs[0]?.Tags,
  remove: (cli, VpcId) => cli.call("ec2", "delete-vpc", { VpcId }),
};

const gateways: Kind = {
  noun: "internet gateway",
  list: tagged("describe-internet-gateways", "InternetGateways", "InternetGatewayId"),
  async isUsed(cli, id) {
    type Answer = { InternetGateways: { Attachments?: unknown[] }[] };
    const found = await cli.call<Answer>("ec2", "describe-internet-gateways", { InternetGatewayIds: [id] });
    return found.InternetGateways.some(({ Attachments = [] }) => Attachments.length > 0);
  },
  async tagsOf(cli, id) {
    type Answer = { InternetGateways: Described[] };
    return (await cli.call<Answer>("ec2", "describe-internet-gateways", { InternetGatewayIds: [id] }))
      .InternetGateways[0]?.Tags;
  },
  remove: (cli, InternetGatewayId) => cli.call("ec2", "delete-internet-gateway", { InternetGatewayId }),
};

/** Never released: others may have it on their lists, and nothing shows that it once served a NAT gateway. */
const addresses: Kind = {
  noun: "Elastic IP",
  list: tagged("describe-addresses", "Addresses", "AllocationId"),
  async isUsed(cli, id) {
    type Answer = { Addresses: { AssociationId?: string }[] };
    const found = await cli.call<Answer>("ec2", "describe-addresses", { AllocationIds: [id] });
    return found.Addresses.some(({ AssociationId }) => !!AssociationId);
  },
};

export const NETWORK_KINDS: readonly Kind[] = [vpcs, gateways, addresses];
