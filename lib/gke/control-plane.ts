import { ContainerCluster, ContainerClusterConfig } from "@cdktf/provider-google/lib/container-cluster";
import { TerraformIterator, TerraformResource, Token } from "cdktf";
import { Construct } from "constructs";
import { addLifecycle } from "../terraform/lifecycle";
import { acceptServiceDefault } from "../terraform/service-default";
import { hcl } from "../terraform/text";
import { isKnown } from "../util/errors";
import { hasToken } from "../util/tokens";
import { GkeClusterProps, GkeReleaseChannel } from "./cluster-props";
import { GkeNetwork } from "./network";
import { NetworkPlan } from "./network-plan";
import { NODE_SCOPES } from "./node-pool";

/** @internal */
interface Foundation {
  readonly plan: NetworkPlan;
  readonly network: GkeNetwork;
  readonly maxPodsPerNode: number;
  readonly dataplaneV2: boolean;
  readonly workloadPool: string;
  readonly nodeAccountEmail: string;
  readonly dependsOn: TerraformResource[];
}

/** @internal */
export function createControlPlane(scope: Construct, props: GkeClusterProps, base: Foundation): ContainerCluster {
  const { plan, network } = base;
  const settings: ContainerClusterConfig = {
    name: props.name,
    location: props.location,
    // As given: a looked-up value that turned unknown would replace the cluster.
    project: props.project,
    nodeLocations: props.zones && otherZones(props.zones, props.location),
    releaseChannel: { channel: props.releaseChannel ?? GkeReleaseChannel.REGULAR },
    minMasterVersion: props.version,
    resourceLabels: props.resourceLabels,
    // This one still holds when the construct is deleted from the code. `preventDestroy` refuses a replacement at plan.
    deletionProtection: props.deletionProtection ?? false,

    network: network.networkId,
    subnetwork: network.subnetworkId,
    networkingMode: "VPC_NATIVE",
    ipAllocationPolicy: {
      clusterSecondaryRangeName: plan.podRangeName,
      servicesSecondaryRangeName: plan.serviceRangeName,
    },
    defaultMaxPodsPerNode: base.maxPodsPerNode,
    datapathProvider: base.dataplaneV2 ? "ADVANCED_DATAPATH" : "LEGACY_DATAPATH",
    privateClusterConfig: {
      enablePrivateNodes: true,
      enablePrivateEndpoint: props.privateEndpoint ?? false,
      masterIpv4CidrBlock: plan.controlPlaneCidr,
    },
    masterAuthorizedNetworksConfig: authorizedNetworks(props),
    workloadIdentityConfig: { workloadPool: base.workloadPool },

    // GKE cannot start without a pool. Left alone, that one would run as Compute Engine's default account.
    removeDefaultNodePool: true,
    initialNodeCount: 1,
    nodeConfig: {
      serviceAccount: base.nodeAccountEmail,
      oauthScopes: NODE_SCOPES,
      shieldedInstanceConfig: { enableSecureBoot: true, enableIntegrityMonitoring: true },
    },
    provider: props.provider,
    dependsOn: base.dependsOn,
  };
  const cluster = new ContainerCluster(scope, "resource", settings);
  // GKE turns it on by itself, and the provider would replace the cluster to turn it off.
  acceptServiceDefault(cluster, "enable_l4_ilb_subsetting");
  return addLifecycle(cluster, {
    preventDestroy: props.deletionProtection,
    // Afterwards GKE reports another pool's settings here, and the difference would replace the cluster.
    ignoreChanges: ["node_config", "initial_node_count"],
  });
}

/** The provider refuses a zonal cluster's own zone among these. */
function otherZones(zones: string[], location: string): string[] {
  if (hasToken([zones, location])) return Token.asList(hcl`setsubtract(${zones}, [${location}])`);
  return zones.filter((zone) => zone !== location);
}

function authorizedNetworks(props: GkeClusterProps): ContainerClusterConfig["masterAuthorizedNetworksConfig"] {
  // GKE wants the list switched on for a private endpoint, even if it is empty.
  const ranges = props.authorizedNetworks ?? (props.privateEndpoint ? [] : undefined);
  if (!ranges) return undefined;
  const iterator = isKnown(ranges) ? undefined : TerraformIterator.fromList(ranges);
  return {
    cidrBlocks: iterator?.dynamic({ cidr_block: iterator.value }) ?? ranges.map((cidrBlock) => ({ cidrBlock })),
    // Otherwise every machine in Google Cloud, whoever owns it, may count as authorized.
    gcpPublicCidrsAccessEnabled: false,
  };
}
