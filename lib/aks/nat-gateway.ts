import { NatGateway } from "@cdktf/provider-azurerm/lib/nat-gateway";
import { NatGatewayPublicIpAssociation } from "@cdktf/provider-azurerm/lib/nat-gateway-public-ip-association";
import { PublicIp } from "@cdktf/provider-azurerm/lib/public-ip";
import { Construct } from "constructs";
import { text } from "../terraform/text";
import { requireKnown } from "../util/errors";
import { AksNatGatewayOptions } from "./egress";
import { Placement } from "./placement";

/** A NAT gateway and its static addresses. */
export class Gateway extends Construct {
  public readonly resource: NatGateway;
  public readonly addresses: string[] = [];
  public readonly associations: NatGatewayPublicIpAssociation[] = [];

  public constructor(scope: Construct, id: string, placement: Placement, options: AksNatGatewayOptions) {
    super(scope, id);
    requireKnown(scope, "egress.ipCount", options.ipCount);
    const zones = options.zone === undefined ? undefined : [text(options.zone)];
    this.resource = new NatGateway(this, "resource", {
      ...placement.named("nat"),
      skuName: "Standard",
      idleTimeoutInMinutes: options.idleTimeoutMinutes,
      zones,
    });
    for (let number = 1; number <= (options.ipCount ?? 1); number++) {
      const address = new PublicIp(this, `address_${number}`, {
        ...placement.named(`egress-${number}`),
        allocationMethod: "Static",
        sku: "Standard",
        zones,
      });
      this.addresses.push(address.ipAddress);
      const link = { natGatewayId: this.resource.id, publicIpAddressId: address.id };
      this.associations.push(new NatGatewayPublicIpAssociation(this, `association_${number}`, link));
    }
  }
}
