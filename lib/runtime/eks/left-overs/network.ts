/**
 * Left-overs that are known by a tag. The provider turns on a VPC's host names, and attaches a gateway, only once it has the
 * ID to put in state. So one that was ever whole in state is not left over.
 */
import { DEPLOYMENT_TAG } from "../../../protocol/eks-input";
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

const vpcs: Kind = {
  noun: "VPC",
  deletion: "ec2 delete-vpc --vpc-id",
  list: tagged("describe-vpcs", "Vpcs", "VpcId"),
  async confirm(cli, VpcId) {
    const ask = { VpcId, Attribute: "enableDnsHostnames" };
    type Answer = { EnableDnsHostnames?: { Value?: boolean } };
    const { EnableDnsHostnames } = await cli.call<Answer>("ec2", "describe-vpc-attribute", ask);
    return EnableDnsHostnames?.Value === false;
  },
};

const gateways: Kind = {
  noun: "internet gateway",
  deletion: "ec2 delete-internet-gateway --internet-gateway-id",
  list: tagged("describe-internet-gateways", "InternetGateways", "InternetGatewayId"),
  async confirm(cli, id) {
    type Answer = { InternetGateways: { Attachments?: unknown[] }[] };
    const found = await cli.call<Answer>("ec2", "describe-internet-gateways", { InternetGatewayIds: [id] });
    return found.InternetGateways.some(({ Attachments = [] }) => Attachments.length === 0);
  },
};

const addresses: Kind = {
  noun: "Elastic IP",
  deletion: "ec2 release-address --allocation-id",
  list: tagged("describe-addresses", "Addresses", "AllocationId"),
  async confirm(cli, id) {
    type Answer = { Addresses: { AssociationId?: string }[] };
    const found = await cli.call<Answer>("ec2", "describe-addresses", { AllocationIds: [id] });
    return found.Addresses.some(({ AssociationId }) => !AssociationId);
  },
};

export const NETWORK_KINDS: readonly Kind[] = [vpcs, gateways, addresses];
