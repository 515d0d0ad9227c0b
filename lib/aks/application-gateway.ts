import { checkResourceId, groupOf, SUBNET } from "../terraform/azure-ids";
import { deepText } from "../terraform/text";
import { Cidr } from "../util/cidr";
import { fail } from "../util/errors";
import { CniSpec } from "./cni";
import { Feature, Foundation } from "./feature";
import { assignToIdentity } from "./roles";

/** The Application Gateway ingress controller. Give either `subnetCidr` or `subnetId`. */
export interface AksApplicationGateway {
  /**
   * A free range in the cluster's network, for a new subnet that holds only the gateway.
   * @default - `subnetId`
   */
  readonly subnetCidr?: string;
  /**
   * Your subnet, which holds only gateways.
   * @default - `subnetCidr`
   */
  readonly subnetId?: string;
  /**
   * Your gateway in `subnetId`. The controller overwrites all its listeners, rules and pools. It gets Contributor on
   * the gateway, and Reader on its resource group.
   * @default - AKS creates one, and deletes it with the cluster
   */
  readonly gatewayId?: string;
}

const GATEWAYS = "Microsoft.Network/applicationGateways";

/** @internal */
export function applicationGateway(
  { cluster, network }: Foundation,
  options: AksApplicationGateway,
  cni: CniSpec,
): Feature {
  const { subnetCidr, gatewayId } = options;
  checkResourceId(cluster, "applicationGateway.subnetId", options.subnetId, SUBNET);
  checkResourceId(cluster, "applicationGateway.gatewayId", gatewayId, GATEWAYS);
  if ((subnetCidr === undefined) === (options.subnetId === undefined)) {
    fail(cluster, "applicationGateway needs exactly one of subnetCidr and subnetId.", "Give it one.");
  }
  if (gatewayId !== undefined && subnetCidr !== undefined) {
    fail(cluster, "applicationGateway has a gatewayId and a subnetCidr.", "Give the subnetId that the gateway is in.");
  }
  const label = "applicationGateway.subnetCidr";
  const range = Cidr.parse(cluster, label, subnetCidr);
  if (range && range.prefix < 24 && cni.kind === "overlay") {
    fail(cluster, `${label} is "${range}", which is too large beside an overlay.`, "Use a /24 or smaller.");
  }
  const subnetId = options.subnetId ?? network?.delegateSubnet("appgw", label, subnetCidr!, GATEWAYS);
  const place = gatewayId !== undefined ? { gatewayId } : subnetId !== undefined ? { subnetId } : { subnetCidr };
  return {
    settings: { ingressApplicationGateway: deepText(place) },
    // AKS gives the controller its roles only in the node resource group.
    complete(resource) {
      const { objectId } = resource.ingressApplicationGateway.ingressApplicationGatewayIdentity.get(0);
      const grant = (id: string, role: string, scope: string): unknown =>
        assignToIdentity(cluster, `appgw_${id}_role`, objectId, { role, scope });
      if (subnetId !== undefined) grant("subnet", "Network Contributor", subnetId);
      if (gatewayId === undefined) return;
      grant("gateway", "Contributor", gatewayId);
      grant("group", "Reader", groupOf(gatewayId));
    },
  };
}
