import { Subnet } from "@cdktf/provider-azurerm/lib/subnet";
import { VirtualNetwork } from "@cdktf/provider-azurerm/lib/virtual-network";
import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { checkResourceId, networkOfSubnet } from "../terraform/azure-ids";
import { hcl, text } from "../terraform/text";
import { Cidr } from "../util/cidr";
import { checkPattern, fail, isKnown } from "../util/errors";
import { shortHash, slug } from "../util/names";
import { EgressSpec } from "./egress";
import { Gateway } from "./nat-gateway";
import { AksNetwork } from "./network-choice";
import { Placement } from "./placement";
import { assignToIdentity } from "./roles";
import { AksSubnet, AksSubnetOptions, SubnetContext, subnetSettings } from "./subnet";

interface NetworkProps {
  readonly placement: Placement;
  readonly egress: EgressSpec;
  /** The control plane's identity. Undefined when the user assigns its roles. */
  readonly principalId?: string;
}

/** A cluster's virtual network, its egress, and the control plane's permissions on both. */
export class Network extends Construct {
  public readonly networkId: string;
  /** Known only for a network that is created here. */
  public readonly range?: Cidr;
  /** The system pool's comes first. */
  public readonly subnets: AksSubnet[];
  /** Those of the subnets that hold no nodes. */
  public readonly delegatedRanges: (Cidr | undefined)[] = [];
  public readonly addresses?: string[];
  /** What the cluster needs and never refers to, so that Terraform would neither wait for it nor keep it. */
  public readonly prerequisites: TerraformResource[] = [];
  private readonly context: Omit<SubnetContext, "name" | "label">;

  public constructor(
    scope: Construct,
    id: string,
    private readonly props: NetworkProps,
  ) {
    super(scope, id);
    const { placement, egress } = props;
    const spec = (egress.network ?? AksNetwork.create())._spec;
    checkResourceId(this, "networkId", spec.networkId, "Microsoft.Network/virtualNetworks");
    this.range = Cidr.parse(this, "network.cidr", spec.cidr);

    let subnet = spec.subnet;
    if (spec.cidr !== undefined) {
      const rule = "at most 56 characters, as the network is named after it, or a network of your own";
      checkPattern(this, "name", placement.clusterName, /^.{1,56}$/, rule);
      this.networkId = new VirtualNetwork(this, "resource", {
        ...placement.named("network"),
        addressSpace: [text(spec.cidr)],
      }).id;
      subnet = { cidr: subnet.cidr ?? this.firstQuarter(spec.cidr) };
    } else this.networkId = spec.networkId ?? networkOfSubnet(subnet.subnetId!);

    const gateway = needsGateway(egress) ? new Gateway(this, "gateway", placement, egress) : undefined;
    const { natGatewayId = gateway?.resource.id, routeTableId } = egress;
    this.addresses = gateway?.addresses ?? egress.addresses;
    this.context = { networkId: this.networkId, natGatewayId, routeTableId };
    this.subnets = [this.createSubnet(this, "nodes", subnet, "nodes", "network.subnet")];

    this.prerequisites.push(
      ...(gateway?.associations ?? []),
      ...this.subnets[0]._prerequisites,
      ...this.grant(this, "network_role", this.networkId),
      ...this.grant(this, "gateway_role", natGatewayId),
      ...this.grant(this, "routes_role", routeTableId),
    );
  }

  public addSubnet(scope: Construct, id: string, options: AksSubnetOptions): AksSubnet {
    const name = /^[a-z0-9]{1,15}$/.test(id) && id !== "nodes" ? id : `${slug(id, 7)}-${shortHash(id)}`;
    const subnet = this.createSubnet(scope, `subnet_${id}`, options, name, `subnet "${id}"`);
    const { subnetId } = subnet;
    const twin = this.subnets.find((other) => other.subnetId.toLowerCase() === subnetId.toLowerCase());
    if (twin) fail(subnet, `subnetId is that of ${twin.node.path}.`, "Add a subnet once, and give it to each pool.");
    if (isKnown(subnetId) && isKnown(this.networkId)) {
      if (networkOfSubnet(subnetId).toLowerCase() !== this.networkId.toLowerCase()) {
        fail(subnet, `subnetId (${subnetId}) is not in the cluster's network (${this.networkId}).`, "Use one that is.");
      }
    }
    subnet._prerequisites.push(...this.grant(subnet, "role", subnetId));
    this.subnets.push(subnet);
    return subnet;
  }

  /** A subnet for one of Azure's services, which gets no gateway and no routes. Returns its ID. */
  public delegateSubnet(id: string, label: string, cidr: string, service: string): string {
    const range = Cidr.parse(this, label, cidr);
    this.checkInside(this, range);
    this.delegatedRanges.push(range);
    // Azure adds this action by itself, and every later plan would try to remove it.
    const serviceDelegation = { name: service, actions: ["Microsoft.Network/virtualNetworks/subnets/join/action"] };
    return new Subnet(this, id, {
      // With an underscore, which no subnet from `addSubnet` has there.
      ...subnetSettings(this.networkId, `${this.props.placement.clusterName}_${id}`, cidr),
      delegation: [{ name: id, serviceDelegation }],
    }).id;
  }

  private createSubnet(scope: Construct, id: string, spec: AksSubnetOptions, name: string, label: string): AksSubnet {
    const context = { ...this.context, label, name: `${this.props.placement.clusterName}-${name}` };
    const subnet = new AksSubnet(scope, id, spec, context);
    if (spec.attached && needsGateway(this.props.egress)) {
      const remedy = "Name the gateway that it has with AksEgress.fromNatGateway.";
      fail(subnet, "attached is set, but the cluster creates a new NAT gateway.", remedy);
    }
    this.checkInside(subnet, subnet._range);
    return subnet;
  }

  private checkInside(scope: Construct, range: Cidr | undefined): void {
    if (this.range && range && !this.range.contains(range)) {
      fail(scope, `${range.label} (${range}) is outside the network (${this.range}).`, "Choose a range within it.");
    }
  }

  private firstQuarter(cidr: string): string {
    if (!this.range) return hcl`cidrsubnet(${cidr}, 2, 0)`;
    if (this.range.prefix > 26) fail(this, `network.cidr (${cidr}) is too small.`, "Use a /26 or larger.");
    return this.range.subnet(2, 0).toString();
  }

  private grant(parent: Construct, id: string, scope: string | undefined): TerraformResource[] {
    const { principalId } = this.props;
    return principalId && scope
      ? [assignToIdentity(parent, id, principalId, { role: "Network Contributor", scope })]
      : [];
  }
}

function needsGateway({ outboundType, natGatewayId }: EgressSpec): boolean {
  return outboundType === "userAssignedNATGateway" && natGatewayId === undefined;
}
