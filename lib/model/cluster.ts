import type { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import type { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { Checkpoints } from "./checkpoint";
import { ImageOptions } from "./image-options";
import { Stages } from "./stage";

/** A cluster as one stack sees it. */
export interface IClusterView {
  /** Where constructs go, to be ordered with the cluster. */
  readonly stages: Stages;
  /** For `dependsOn`. What depends on one is in the stage after it. */
  readonly checkpoints: Checkpoints;
  /** An aliased provider for this cluster, which connects once the `cluster` checkpoint has passed. */
  readonly kubernetesProvider: KubernetesProvider;
  /** The Helm provider, with the same connection as `kubernetesProvider`. */
  readonly helmProvider: HelmProvider;
}

/** Any cluster, created here or not. Its providers and checkpoints are those of `homeStack`. */
export interface ICluster extends IConstruct, IClusterView {
  /** `eks`, `aks`, `gke` or `existing`. */
  readonly platform: string;
  /** The bootstrap stack if there is one, else the cluster's own. Destroying it drains the cluster. */
  readonly homeStack: TerraformStack;
  /** Whether resources are only ordered, and nothing is probed, drained or guarded. */
  readonly orderingOnly: boolean;
  /** Where controllers pull their images from. Undefined for their own registries. */
  readonly images?: ImageOptions;
  /** Gives another stack its own providers and checkpoints. They stay for as long as this call does. */
  inStack(stack: TerraformStack): IClusterView;
}
