import type { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import type { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TerraformStack } from "cdktf";
import { Construct, IConstruct } from "constructs";
import { checkInteger } from "../common/errors";
import { ClusterConnection } from "../connection/cluster-connection";
import { DrainRuleInput } from "../program/input";
import { Chain } from "./chain";
import { Checkpoints } from "./checkpoint";
import { Check } from "./check";
import { ClusterOptions, ExistingClusterOptions } from "./cluster-options";
import { Stages } from "./stage";
import { wireAtSynth } from "./synth";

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
  /** Gives another stack its own providers and checkpoints. They stay for as long as this call does. */
  inStack(stack: TerraformStack): IClusterView;
}

export interface ClusterKind {
  readonly platform: string;
  /** Whether the library creates it, and so may drain all of it. */
  readonly owned: boolean;
}

/** What all clusters share. A subclass calls `connect` once, in its constructor. */
export abstract class ClusterBase extends Construct implements ICluster {
  public readonly platform: string;
  public readonly homeStack: TerraformStack;
  public readonly orderingOnly: boolean;
  public readonly stages: Stages;
  private readonly chain: Chain;

  protected constructor(scope: Construct, id: string, options: ClusterOptions, kind: ClusterKind) {
    super(scope, id);
    this.chain = new Chain(this, options, kind);
    this.platform = kind.platform;
    this.homeStack = this.chain.homeStack;
    this.orderingOnly = options.orderingOnly ?? false;
    this.stages = this.chain.segment(this.homeStack).stages;
    this.stages.plugins._default(this.homeScope);
    this.stages.cluster._default(this);
    wireAtSynth(this.homeStack);
    wireAtSynth(TerraformStack.of(this));
  }

  public get checkpoints(): Checkpoints {
    return this.inStack(this.homeStack).checkpoints;
  }

  public get kubernetesProvider(): KubernetesProvider {
    return this.inStack(this.homeStack).kubernetesProvider;
  }

  public get helmProvider(): HelmProvider {
    return this.inStack(this.homeStack).helmProvider;
  }

  /** @internal Where what follows the control plane is created: this construct, or its part of the bootstrap stack. */
  public get homeScope(): Construct {
    return this.chain.segment(this.homeStack).scope;
  }

  public inStack(stack: TerraformStack): IClusterView {
    wireAtSynth(stack);
    return this.chain.segment(stack).view;
  }

  /** @internal `drains` names what the platform's built-in controllers own, beside load balancers and volumes. */
  protected connect(connection: ClusterConnection, { drains = [] }: { drains?: DrainRuleInput[] } = {}): void {
    this.chain.connect(connection, drains);
  }

  /** @internal For a cluster whose nodes are not the library's. */
  protected expectReadyNodes({ minReadyNodes: minimum = 1 }: ExistingClusterOptions): void {
    checkInteger(this, "minReadyNodes", minimum, 0);
    if (minimum !== 0) this.stages.nodes._expect(this.homeScope, Check.nodes({ minimum }));
  }
}
