export { Check } from "./chain/check";
export type {
  ConditionCheckOptions,
  NodesCheckOptions,
  ObjectCheckOptions,
  RolloutCheckOptions,
  WebhookCheckOptions,
} from "./chain/check";
export type { Checkpoint, Checkpoints } from "./chain/checkpoint";
export type { ICluster, IClusterView } from "./chain/cluster";
export type { ClusterOptions, ClusterTimeouts, ExistingClusterOptions } from "./chain/cluster-options";
export type { Stage, Stages } from "./chain/stage";
export { TaintEffect } from "./common/cloud";
export type { IWorkloadIdentity, NodeTaint, WorkloadIdentityOptions } from "./common/cloud";
export { ClusterConnection } from "./connection/cluster-connection";
export type {
  ClientCertificateOptions,
  ConnectionOverrides,
  ExecOptions,
  ExecPlugin,
  KubeconfigOptions,
  RouteOptions,
  ServerOptions,
  TokenOptions,
  TrustOptions,
} from "./connection/cluster-connection";
export { ExistingCluster } from "./connection/existing-cluster";
export type { ExistingClusterProps } from "./connection/existing-cluster";
export { SecretValue } from "./connection/secret-value";
export { Traps } from "./inspect/accept";
export { Trap } from "./inspect/traps/trap";
export { DrainStep } from "./kubernetes/contract";
export type { ControllerContract, DrainRule, FinalizedKind, ObjectKind } from "./kubernetes/contract";
export { Controller } from "./kubernetes/controller";
export type { ControllerProps } from "./kubernetes/controller";
export { HelmChart } from "./kubernetes/helm-chart";
export type { HelmChartProps } from "./kubernetes/helm-chart";
export type { InstallOptions } from "./kubernetes/install";
export { Manifest } from "./kubernetes/manifest";
export type { ManifestProps } from "./kubernetes/manifest";
export type { DrainOptions } from "./teardown/drain-options";
