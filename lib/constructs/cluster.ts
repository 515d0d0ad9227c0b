import type { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import type { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { ClusterConnection } from "../connection/cluster-connection";
import { validateConnection } from "../connection/validate";
import { Chain, ClusterKind } from "../model/chain";
import { Check } from "../model/check";
import { Checkpoints } from "../model/checkpoint";
import { ICluster, IClusterView } from "../model/cluster";
import { ClusterOptions, ExistingClusterOptions } from "../model/cluster-options";
import { ImageOptions, validateImages } from "../model/image-options";
import { Segment } from "../model/segment";
import { Stages } from "../model/stage";
import { DrainRuleInput } from "../protocol/input";
import { checkInteger } from "../util/errors";
import { wireAtSynth } from "../wiring/synth";

/** What all clusters share. A subclass calls `connect` once, in its constructor. */
export abstract class ClusterBase extends Construct implements ICluster {
  public readonly platform: string;
  public readonly homeStack: TerraformStack;
  public readonly orderingOnly: boolean;
  public readonly images?: ImageOptions;
  public readonly stages: Stages;
  private readonly chain: Chain;

  protected constructor(scope: Construct, id: string, options: ClusterOptions, kind: ClusterKind) {
    super(scope, id);
    this.chain = new Chain(this, options, kind);
    this.platform = kind.platform;
    this.homeStack = this.chain.homeStack;
    this.orderingOnly = options.orderingOnly ?? false;
    validateImages(this, options.images);
    this.images = options.images;
    this.stages = Segment.of(this.chain, this.homeStack).stages;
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
    return Segment.of(this.chain, this.homeStack).scope;
  }

  public inStack(stack: TerraformStack): IClusterView {
    wireAtSynth(stack);
    return Segment.of(this.chain, stack).view;
  }

  /** @internal `drains` names what the platform's built-in controllers own, beside load balancers and volumes. */
  protected connect(connection: ClusterConnection, { drains = [] }: { drains?: DrainRuleInput[] } = {}): void {
    const { chain } = this;
    validateConnection(this, connection, chain.options.overrides ?? {});
    chain.connection = connection;
    chain.builtInDrains.push(...drains);
    Segment.of(chain, chain.clusterStack).openFirstCheckpoint();
    Segment.of(chain, chain.homeStack).open();
  }

  /** @internal For a cluster whose nodes are not the library's. */
  protected expectReadyNodes({ minReadyNodes: minimum = 1 }: ExistingClusterOptions): void {
    checkInteger(this, "minReadyNodes", minimum, 0);
    if (minimum !== 0) this.stages.nodes._expect(this.homeScope, Check.nodes({ minimum }));
  }
}
