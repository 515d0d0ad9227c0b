import type { AksSubnetOptions } from "./subnet";

/** What `AksNetwork.create` takes. */
export interface AksNewNetworkOptions {
  /**
   * The network's address space.
   * @default "10.224.0.0/16"
   */
  readonly cidr?: string;
  /**
   * The range of the system pool's subnet, within `cidr`.
   * @default - the first quarter of `cidr`, which leaves the rest for further subnets
   */
  readonly subnetCidr?: string;
}

/** What `AksNetwork.fromNetwork` takes. */
export interface AksInNetworkOptions {
  /** The resource ID of a virtual network in the cluster's subscription. */
  readonly networkId: string;
  /** A free range in it, for the nodes' subnet. */
  readonly subnetCidr: string;
}

/** What `AksNetwork.fromSubnet` takes. */
export interface AksOwnSubnetOptions {
  /** The resource ID of the subnet. */
  readonly subnetId: string;
  /**
   * Its range, for the checks at synth.
   * @default - its size and overlaps go unchecked
   */
  readonly cidr?: string;
  /**
   * It already has the NAT gateway or route table that the egress names.
   * Setting it after a deploy detaches what was attached here.
   * @default false - that is attached with the cluster, and detached after it
   */
  readonly attached?: boolean;
}

/** @internal */
interface NetworkSpec {
  /** Set for a network that is to be created. */
  readonly cidr?: string;
  readonly networkId?: string;
  readonly subnet: AksSubnetOptions;
}

/** The virtual network, and the subnet of the system pool. */
export class AksNetwork {
  /** A new network with one subnet, in the cluster's resource group. */
  public static create({ cidr = "10.224.0.0/16", subnetCidr }: AksNewNetworkOptions = {}): AksNetwork {
    return new AksNetwork({ cidr, subnet: { cidr: subnetCidr } });
  }

  /** A new subnet in your network. */
  public static fromNetwork({ networkId, subnetCidr }: AksInNetworkOptions): AksNetwork {
    return new AksNetwork({ networkId, subnet: { cidr: subnetCidr } });
  }

  /** Your subnet, in your network. */
  public static fromSubnet(options: AksOwnSubnetOptions): AksNetwork {
    return new AksNetwork({ subnet: options });
  }

  /** @internal */
  public readonly _spec: NetworkSpec;

  private constructor(spec: NetworkSpec) {
    this._spec = spec;
  }
}
