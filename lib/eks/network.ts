import { DataAwsAvailabilityZones } from "@cdktf/provider-aws/lib/data-aws-availability-zones";
import { Eip } from "@cdktf/provider-aws/lib/eip";
import { InternetGateway } from "@cdktf/provider-aws/lib/internet-gateway";
import { NatGateway } from "@cdktf/provider-aws/lib/nat-gateway";
import { Route } from "@cdktf/provider-aws/lib/route";
import { RouteTable } from "@cdktf/provider-aws/lib/route-table";
import { RouteTableAssociation } from "@cdktf/provider-aws/lib/route-table-association";
import { Subnet } from "@cdktf/provider-aws/lib/subnet";
import { Vpc } from "@cdktf/provider-aws/lib/vpc";
import { Fn, TerraformProvider } from "cdktf";
import { Construct } from "constructs";
import { addLifecycle } from "../terraform/lifecycle";
import { after } from "../terraform/refer";
import { mergeMaps } from "../terraform/text";
import { markByTag } from "./left-overs";
import { NetworkPlan } from "./network-plan";
import { IEksCluster } from "./types";

const ANYWHERE = "0.0.0.0/0";
const ZONES_WITHOUT_EKS = ["use1-az3", "usw1-az2", "cac1-az3"];

/** The VPC that a cluster creates for itself. Nodes go in the private subnets. */
export interface IEksNetwork {
  /** The `aws_vpc`. */
  readonly resource: Vpc;
  /** One in each zone, for NAT gateways and internet-facing load balancers. */
  readonly publicSubnets: Subnet[];
  /** One in each zone, for nodes and internal load balancers. */
  readonly privateSubnets: Subnet[];
  /** One for each private subnet, in the same order. */
  readonly privateRouteTables: RouteTable[];
  /** In the first public subnets, one in each. */
  readonly natGateways: NatGateway[];
}

export class Network extends Construct implements IEksNetwork {
  public readonly resource: Vpc;
  public readonly publicSubnets: Subnet[] = [];
  public readonly privateSubnets: Subnet[] = [];
  public readonly privateRouteTables: RouteTable[] = [];
  public readonly natGateways: NatGateway[] = [];

  constructor(scope: Construct, id: string, cluster: IEksCluster, plan: NetworkPlan) {
    super(scope, id);
    const provider = cluster.awsProvider;
    const named = (name: string, more = {}): { provider?: TerraformProvider; tags?: Record<string, string> } => ({
      provider,
      tags: mergeMaps({ Name: `${cluster.clusterName}${name}`, ...more }, cluster.tags),
    });
    this.resource = new Vpc(this, "resource", {
      ...named(""),
      cidrBlock: plan.cidr,
      enableDnsHostnames: true,
      enableDnsSupport: true,
    });
    const vpcId = this.resource.id;
    const gateway = new InternetGateway(this, "gateway", { ...named(""), vpcId });
    markByTag(cluster, this.resource);
    markByTag(cluster, gateway);
    const publicRoutes = new RouteTable(this, "public-routes", { ...named("-public"), vpcId });
    const toInternet = new Route(this, "public-route", {
      provider,
      routeTableId: publicRoutes.id,
      destinationCidrBlock: ANYWHERE,
      gatewayId: gateway.id,
    });
    const available = plan.zones[0].name === undefined ? this.availableZones(provider) : [];

    plan.zones.forEach((zone, index) => {
      const subnet = (
        kind: string,
        cidrBlock: string,
        role: string,
        routeTable: RouteTable,
      ): [Subnet, RouteTableAssociation] => {
        const created = new Subnet(this, `${kind}-${index}`, {
          ...named(`-${kind}-${index}`, { [`kubernetes.io/role/${role}`]: "1" }),
          vpcId,
          cidrBlock,
          // `element` wraps around in a region with fewer zones.
          availabilityZone: zone.name ?? Fn.element(available, index),
        });
        // A change in the region's list of zones must not move a subnet.
        if (zone.name === undefined) addLifecycle(created, { ignoreChanges: ["availability_zone"] });
        const link = { provider, subnetId: created.id, routeTableId: routeTable.id };
        return [created, new RouteTableAssociation(this, `${kind}-${index}-association`, link)];
      };

      const [publicSubnet, association] = subnet("public", zone.publicCidr, "elb", publicRoutes);
      this.publicSubnets.push(publicSubnet);
      if (index < plan.natGateways) {
        const address = after([gateway], new Eip(this, `address-${index}`, { ...named(`-${index}`), domain: "vpc" }));
        markByTag(cluster, address);
        const place = { allocationId: address.allocationId, subnetId: publicSubnet.id };
        const nat = new NatGateway(this, `nat-${index}`, { ...named(`-${index}`), ...place });
        this.natGateways.push(after([toInternet, association], nat));
      }

      const routes = new RouteTable(this, `private-${index}-routes`, { ...named(`-private-${index}`), vpcId });
      this.privateRouteTables.push(routes);
      this.privateSubnets.push(subnet("private", zone.privateCidr, "internal-elb", routes)[0]);
      new Route(this, `private-${index}-route`, {
        provider,
        routeTableId: routes.id,
        destinationCidrBlock: ANYWHERE,
        natGatewayId: this.natGateways[index % plan.natGateways].id,
      });
    });
  }

  private availableZones(provider: TerraformProvider | undefined): string[] {
    return new DataAwsAvailabilityZones(this, "zones", {
      provider,
      excludeZoneIds: ZONES_WITHOUT_EKS,
      // Local and Wavelength zones are the ones that need opting in.
      filter: [{ name: "opt-in-status", values: ["opt-in-not-required"] }],
    }).names;
  }
}
