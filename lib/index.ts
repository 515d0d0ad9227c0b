export { Check } from "./model/check";
export type {
  ConditionCheckOptions,
  NodesCheckOptions,
  ObjectCheckOptions,
  RolloutCheckOptions,
  WebhookCheckOptions,
} from "./model/check";
export type { Checkpoint, Checkpoints } from "./model/checkpoint";
export type { ICluster, IClusterView } from "./model/cluster";
export type { ClusterOptions, ClusterTimeouts, ExistingClusterOptions } from "./model/cluster-options";
export type { Stage, Stages } from "./model/stage";
export { TaintEffect } from "./util/node-labels";
export type { NodeTaint } from "./util/node-labels";
export type { IWorkloadIdentity, WorkloadIdentityOptions } from "./model/workload-identity";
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
export { ExistingCluster } from "./constructs/existing-cluster";
export type { ExistingClusterProps } from "./constructs/existing-cluster";
export { SecretValue } from "./connection/secret-value";
export { Traps } from "./inspect/accept";
export { Trap } from "./inspect/traps/trap";
export { DrainStep } from "./model/contract";
export type { ControllerContract, DrainRule, FinalizedKind, ObjectKind } from "./model/contract";
export { Controller } from "./constructs/controller";
export type { ControllerProps } from "./constructs/controller";
export { HelmChart } from "./constructs/helm-chart";
export type { HelmChartProps } from "./constructs/helm-chart";
export type { InstallOptions } from "./constructs/install";
export { Manifest } from "./constructs/manifest";
export type { ManifestProps } from "./constructs/manifest";
export { Patch } from "./constructs/patch";
export type { PatchProps } from "./constructs/patch";
export { LiveValue } from "./constructs/live-value";
export type { LiveValueOptions, LiveValueProps } from "./constructs/live-value";
export type { ObjectTarget } from "./constructs/target";
export type { DrainOptions } from "./model/drain-options";
export type { ImageOptions } from "./model/image-options";
