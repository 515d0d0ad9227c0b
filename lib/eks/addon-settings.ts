/** What a cluster's own options need in the configuration of its add-ons. */
import { hcl } from "../terraform/text";
import { IEksCluster } from "./types";

export interface PodNetwork {
  /** Each zone's name, to the subnet for its pods. */
  readonly subnetIds?: Record<string, string>;
  readonly prefixDelegation?: boolean;
  readonly windows?: boolean;
}

/** The settings that a node reads only when it starts, in words. Undefined for the usual ones. */
export function describePodNetwork({ subnetIds, prefixDelegation }: PodNetwork): string | undefined {
  return [subnetIds && "pod-subnets", prefixDelegation && "prefixes"].filter(Boolean).join("+") || undefined;
}

export function cniSettings(cluster: IEksCluster, network: PodNetwork): Record<string, unknown> {
  const { subnetIds, prefixDelegation, windows } = network;
  const { propagatedTags, nodeSecurityGroupIds: securityGroups, region } = cluster;
  const env = {
    ...(subnetIds && {
      AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true",
      ENI_CONFIG_LABEL_DEF: "topology.kubernetes.io/zone",
    }),
    ...(prefixDelegation && { ENABLE_PREFIX_DELEGATION: "true", WARM_PREFIX_TARGET: "1" }),
    ...(propagatedTags && { ADDITIONAL_ENI_TAGS: hcl`jsonencode(${propagatedTags})` }),
  };
  const subnets = Object.entries(subnetIds ?? {}).map(([zone, id]) => [zone, { id, securityGroups }]);
  return {
    ...(Object.keys(env).length > 0 && { env }),
    // The add-on makes the ENIConfigs itself, so the CNI is never told to use one that is not there yet.
    ...(subnetIds && { eniConfig: { create: true, region, subnets: Object.fromEntries(subnets) } }),
    ...(windows && { enableWindowsIpam: "true" }),
  };
}

export function ebsSettings({ propagatedTags }: IEksCluster): Record<string, unknown> {
  return propagatedTags ? { controller: { extraVolumeTags: propagatedTags } } : {};
}
