export { EksAccessPolicy } from "./access";
export type { EksAccessOptions, IEksAccess } from "./access";
export type { IEksManagedAddon } from "./addon";
export { EksCluster } from "./cluster";
export { AwsNodeMode, EksLogType } from "./cluster-props";
export type {
  EksClusterOptions,
  EksClusterProps,
  EksIdentityProviderOptions,
  ExistingEksClusterProps,
} from "./cluster-props";
export { ExistingEksCluster } from "./existing-cluster";
export type { EksFargateProfileOptions, EksFargateSelector, IEksFargateProfile } from "./fargate";
export type { IEksNetwork } from "./network";
export type { EksExistingNetwork, EksNetworkOptions } from "./network-plan";
export type { IEksNodeGroup } from "./node-group";
export { EksLaunchTemplate } from "./node-group-options";
export type { EksCapacityReservation, EksNodeDisk, EksNodeGroupOptions } from "./node-group-options";
export type { EksNodePoolOptions, IEksNodePool } from "./node-pool";
export type { IEksManagedNodeRole } from "./node-role";
export type { EksIngressRuleOptions } from "./security-groups";
export type { IEksSelfManagedNodeGroup } from "./self-managed";
export type { EksSelfManagedNodeGroupOptions } from "./self-managed-options";
export { EksIdentityType, EksIpFamily } from "./types";
export type {
  EksAddonIdentity,
  EksAddonOptions,
  EksNodeRoleOptions,
  EksRights,
  EksWorkloadIdentityOptions,
  IEksAddon,
  IEksCluster,
  IEksNodeRole,
  IEksWorkloadIdentity,
  PolicyStatement,
} from "./types";
export type { IEksManagedIdentity } from "./workload-identity";
