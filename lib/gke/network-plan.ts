import { IConstruct } from "constructs";
import { checkDisjoint, Cidr } from "../util/cidr";
import { checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { isOpaque } from "../util/tokens";
import { checkProject } from "./names";

/** The ranges of the cluster's own network. Choose them before the first deploy: a change can replace the cluster. */
export interface GkeNetworkOptions {
  /**
   * The subnet's primary range, for nodes and internal load balancers.
   * @default "10.0.0.0/20"
   */
  readonly nodeCidr?: string;
  /**
   * The subnet's secondary range for pods.
   * @default "10.4.0.0/14" - room for 1024 nodes of 110 pods
   */
  readonly podCidr?: string;
  /**
   * The subnet's secondary range for Services.
   * @default - GKE's own range, which takes no addresses from your network
   */
  readonly serviceCidr?: string;
  /**
   * A /28 for the control plane, outside the other ranges.
   * @default "172.16.0.0/28"
   */
  readonly controlPlaneCidr?: string;
  /**
   * More secondary ranges for pods, by name. They can be added to a running cluster. To take one away, first run
   * `gcloud container clusters update --remove-additional-pod-ipv4-ranges`.
   * @default - none
   */
  readonly extraPodCidrs?: Record<string, string>;
  /**
   * A proxy-only subnet, /26 or larger, for regional Gateways and internal Ingresses.
   * @default - none
   */
  readonly proxyCidr?: string;
}

/** A subnet of yours, which has a secondary range for pods. */
export interface GkeExistingNetwork {
  /** Its name, or for a Shared VPC its ID or self link. */
  readonly network: string;
  /** Its name, or for a Shared VPC its ID or self link. */
  readonly subnetwork: string;
  /** The subnet's secondary range for pods. */
  readonly podRangeName: string;
  /**
   * More of the subnet's secondary ranges for pods. They can be added to a running cluster.
   * @default - none
   */
  readonly extraPodRangeNames?: string[];
  /**
   * The subnet's secondary range for Services.
   * @default - GKE's own range, which takes no addresses from your network
   */
  readonly serviceRangeName?: string;
  /** A /28 that nothing in the network uses, another cluster's control plane included. */
  readonly controlPlaneCidr: string;
  /**
   * Add a router and a NAT for just this subnet.
   * @default false - the subnet has egress already
   */
  readonly createNat?: boolean;
  /**
   * The project that holds a Shared VPC, where the NAT and the firewall rule go.
   * @default - the project in `network` where that is a plain link, else the cluster's
   */
  readonly hostProject?: string;
  /**
   * The subnet's primary range, for the checks at synth only.
   * @default - not checked
   */
  readonly nodeCidr?: string;
  /**
   * The range behind `podRangeName`, for the checks at synth only.
   * @default - not checked
   */
  readonly podCidr?: string;
}

/** @internal */
export interface NetworkPlan {
  readonly existing?: GkeExistingNetwork;
  readonly hostProject?: string;
  readonly nat: boolean;
  readonly nodeCidr?: string;
  readonly controlPlaneCidr: string;
  readonly podRangeName: string;
  readonly serviceRangeName?: string;
  readonly extraPodRangeNames?: string[];
  readonly proxyCidr?: string;
  readonly secondaryRanges: { rangeName: string; ipCidrRange: string }[];
  /** Undefined where not known at synth. */
  readonly nodes?: Cidr;
  readonly pods?: Cidr;
}

/** @internal Fills in the defaults, and checks what can be checked. */
export function planNetwork(
  scope: IConstruct,
  region: string,
  own: GkeNetworkOptions | undefined,
  existing: GkeExistingNetwork | undefined,
): NetworkPlan {
  if (own && existing) fail(scope, "Both network and existingNetwork are given.", "Keep one of them.");
  if (existing) {
    checkExisting(scope, region, existing);
    return {
      ...existing,
      ...checkRanges(scope, "existingNetwork", existing),
      existing,
      extraPodRangeNames: existing.extraPodRangeNames?.length ? existing.extraPodRangeNames : undefined,
      hostProject: existing.hostProject ?? segment(existing.network, "projects"),
      nat: existing.createNat ?? false,
      secondaryRanges: [],
    };
  }

  const {
    nodeCidr = "10.0.0.0/20",
    podCidr = "10.4.0.0/14",
    serviceCidr,
    controlPlaneCidr = "172.16.0.0/28",
    extraPodCidrs = {},
    proxyCidr,
  } = own ?? {};
  const extras = extraRanges(scope, extraPodCidrs);
  const services = serviceCidr === undefined ? [] : [{ rangeName: "services", ipCidrRange: serviceCidr }];
  return {
    ...checkRanges(scope, "network", { nodeCidr, podCidr, serviceCidr, controlPlaneCidr, extraPodCidrs, proxyCidr }),
    proxyCidr,
    extraPodRangeNames: extras.length > 0 ? extras.map(({ rangeName }) => rangeName) : undefined,
    nat: true,
    nodeCidr,
    controlPlaneCidr,
    podRangeName: "pods",
    serviceRangeName: services[0]?.rangeName,
    secondaryRanges: [{ rangeName: "pods", ipCidrRange: podCidr }, ...services, ...extras],
  };
}

function extraRanges(scope: IConstruct, cidrs: Record<string, string>): NetworkPlan["secondaryRanges"] {
  if (isOpaque(cidrs)) fail(scope, "network.extraPodCidrs is a token.", "Name each range; its CIDR may be a token.");
  return Object.entries(cidrs).map(([rangeName, ipCidrRange]) => {
    const rule = 'lower-case letters, digits and hyphens, other than "pods" and "services"';
    checkPattern(
      scope,
      "A name in network.extraPodCidrs",
      rangeName,
      /^(?!pods$|services$)[a-z][-a-z0-9]{0,62}$/,
      rule,
    );
    return { rangeName, ipCidrRange };
  });
}

function checkRanges(scope: IConstruct, prop: string, ranges: GkeNetworkOptions): { nodes?: Cidr; pods?: Cidr } {
  const [nodes, pods, services, controlPlane] = (
    ["nodeCidr", "podCidr", "serviceCidr", "controlPlaneCidr"] as const
  ).map((name) => Cidr.parse(scope, `${prop}.${name}`, ranges[name]));
  if (controlPlane && controlPlane.prefix !== 28) {
    fail(scope, `${controlPlane.label} is "${controlPlane}".`, 'Use a /28, such as "172.16.0.0/28".');
  }
  const proxy = Cidr.parse(scope, `${prop}.proxyCidr`, ranges.proxyCidr);
  if (proxy && proxy.prefix > 26) fail(scope, `${proxy.label} is "${proxy}".`, "Use a /26 or larger.");
  const extras = Object.entries(ranges.extraPodCidrs ?? {}).map(([name, cidr]) =>
    Cidr.parse(scope, `${prop}.extraPodCidrs.${name}`, cidr),
  );
  checkDisjoint(scope, [nodes, pods, services, controlPlane, proxy, ...extras]);
  return { nodes, pods };
}

function checkExisting(scope: IConstruct, region: string, existing: GkeExistingNetwork): void {
  for (const prop of ["network", "subnetwork", "podRangeName", "controlPlaneCidr"] as const) {
    if (!existing[prop]) fail(scope, `existingNetwork.${prop} is missing.`, "Give it a value.");
  }
  requireKnown(scope, "existingNetwork.createNat", existing.createNat);
  checkProject(scope, "existingNetwork.hostProject", existing.hostProject);
  for (const prop of ["podRangeName", "serviceRangeName"] as const) {
    const rule = "the name of one of the subnet's secondary ranges";
    checkPattern(scope, `existingNetwork.${prop}`, existing[prop], /^[a-z][-a-z0-9]{0,62}$/, rule);
  }
  if (existing.podRangeName === existing.serviceRangeName) {
    fail(scope, `Pods and services both use the range "${existing.podRangeName}".`, "Give each a range of its own.");
  }
  if (existing.hostProject !== undefined) {
    for (const prop of ["network", "subnetwork"] as const) {
      const rule = "its ID or self link, as a name alone would be looked up in the cluster's project";
      checkPattern(scope, `existingNetwork.${prop}`, existing[prop], /(^|\/)projects\//, rule);
    }
  }
  const subnetRegion = segment(existing.subnetwork, "regions");
  if (subnetRegion && isKnown(region) && subnetRegion !== region) {
    const problem = `existingNetwork.subnetwork is in ${subnetRegion}, but the cluster is in ${region}.`;
    fail(scope, problem, "Use a subnet of the cluster's region.");
  }
}

/** What follows `name/` in a link. */
function segment(link: string, name: string): string | undefined {
  return isKnown(link) ? new RegExp(`(?:^|/)${name}/([^/]+)`).exec(link)?.[1] : undefined;
}
