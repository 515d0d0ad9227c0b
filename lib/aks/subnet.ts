import { Subnet, SubnetConfig } from "@cdktf/provider-azurerm/lib/subnet";
import { SubnetNatGatewayAssociation } from "@cdktf/provider-azurerm/lib/subnet-nat-gateway-association";
import { SubnetRouteTableAssociation } from "@cdktf/provider-azurerm/lib/subnet-route-table-association";
import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { checkResourceId, partOfId, SUBNET } from "../terraform/azure-ids";
import { text } from "../terraform/text";
import { Cidr } from "../util/cidr";
import { fail, requireKnown } from "../util/errors";

/** What `addSubnet` takes: `cidr`, `subnetId` or both. */
export interface AksSubnetOptions {
  /**
   * The range of a new subnet or, with `subnetId`, that subnet's range for the checks at synth.
   * @default - with `subnetId`, its size and overlaps go unchecked
   */
  readonly cidr?: string;
  /**
   * Your subnet, in the cluster's network.
   * @default - a new subnet
   */
  readonly subnetId?: string;
  /**
   * Your subnet already has the NAT gateway or route table that the egress names.
   * Setting it after a deploy detaches what was attached here.
   * @default false - that is attached before the pools, and detached after them
   */
  readonly attached?: boolean;
}

/** @internal */
export interface SubnetContext {
  readonly name: string;
  /** What errors call its range. */
  readonly label: string;
  readonly networkId: string;
  readonly natGatewayId?: string;
  readonly routeTableId?: string;
}

/** @internal */
export function subnetSettings(networkId: string, name: string, cidr: string): SubnetConfig {
  return {
    name: text(name),
    resourceGroupName: text(partOfId(networkId, "resourceGroup")),
    virtualNetworkName: text(partOfId(networkId, "name")),
    addressPrefixes: [text(cidr)],
  };
}

/** A subnet for nodes, with its egress. Made by `AksCluster.addSubnet`. */
export class AksSubnet extends Construct {
  /** Undefined for your own subnet. */
  public readonly resource?: Subnet;
  /** Its resource ID. */
  public readonly subnetId: string;
  /** @internal */
  public readonly _range?: Cidr;
  /** @internal What must exist before its first node, though no pool refers to it. */
  public readonly _prerequisites: TerraformResource[] = [];

  /** @internal */
  public constructor(scope: Construct, id: string, spec: AksSubnetOptions, context: SubnetContext) {
    super(scope, id);
    this._range = Cidr.parse(this, context.label, spec.cidr);
    checkResourceId(this, "subnetId", spec.subnetId, SUBNET);
    requireKnown(this, "attached", spec.attached);
    if (spec.subnetId === undefined) {
      if (spec.cidr === undefined) fail(this, "It has neither cidr nor subnetId.", "Give it one of them.");
      if (spec.attached) fail(this, "attached is set on a new subnet.", "Remove it, or give a subnetId.");
      this.resource = new Subnet(this, "resource", subnetSettings(context.networkId, context.name, spec.cidr));
    }
    this.subnetId = spec.subnetId ?? this.resource!.id;
    if (spec.attached) return;

    const [subnetId, natGatewayId, routeTableId] = [text(this.subnetId), context.natGatewayId, context.routeTableId];
    if (natGatewayId) {
      const link = { subnetId, natGatewayId: text(natGatewayId) };
      this._prerequisites.push(new SubnetNatGatewayAssociation(this, "gateway", link));
    }
    if (routeTableId) {
      const link = { subnetId, routeTableId: text(routeTableId) };
      this._prerequisites.push(new SubnetRouteTableAssociation(this, "routes", link));
    }
  }
}
