export { EksAccessPolicy } from "./access";
export type { EksAccessOptions, IEksAccess } from "./access";
export type { IEksManagedAddon } from "./addon";
export { EksCluster } from "./cluster";
export { AwsNodeMode, EksLogType } from "./cluster-props";
export type { EksClusterOptions, EksClusterProps, ExistingEksClusterProps } from "./cluster-props";
export { ExistingEksCluster } from "./existing-cluster";
export type { IEksNetwork } from "./network";
export type { EksExistingNetwork, EksNetworkOptions } from "./network-plan";
export type { IEksNodeGroup } from "./node-group";
export { EksLaunchTemplate } from "./node-group-options";
export type { EksNodeGroupOptions } from "./node-group-options";
export type { IEksManagedNodeRole } from "./node-role";
export { EksIdentityType } from "./types";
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
