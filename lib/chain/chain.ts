import { TerraformStack } from "cdktf";
import { Construct, IConstruct } from "constructs";
import { checkInteger, checkNamespace, fail, requireKnown } from "../common/errors";
import { ClusterConnection } from "../connection/cluster-connection";
import { validateConnection } from "../connection/validate";
import type { Controller } from "../kubernetes/controller";
import { DrainRuleInput } from "../program/input";
import { validateDrain } from "../teardown/drain-options";
import type { ClusterKind, ICluster } from "./cluster";
import { ClusterOptions } from "./cluster-options";
import { registryOf } from "./registry";
import { Segment } from "./segment";

const DEFAULT_SECONDS = { cluster: 600, plugins: 300, nodes: 900, controllers: 600, ready: 600, teardown: 1200 };

/** All that one cluster has, over all stacks. */
export class Chain {
  public static of(cluster: ICluster): Chain {
    const chain = cluster?.node && registryOf(cluster).chains.find((candidate) => candidate.cluster === cluster);
    if (chain) return chain;
    throw new Error(
      `The cluster (${cluster?.node?.path ?? cluster}) was not made by this copy of cdktf-kube-lifecycle. ` +
        "Pass the cluster construct itself, and check `npm ls cdktf-kube-lifecycle` for a second copy.",
    );
  }

  public readonly clusterStack: TerraformStack;
  public readonly homeStack: TerraformStack;
  public readonly segments = new Map<TerraformStack, Segment>();
  public readonly controllers: Controller[] = [];
  public readonly builtInDrains: DrainRuleInput[] = [];
  public connection?: ClusterConnection;

  public constructor(
    public readonly cluster: ICluster & Construct,
    public readonly options: ClusterOptions,
    public readonly kind: ClusterKind,
  ) {
    this.clusterStack = TerraformStack.of(cluster);
    this.homeStack = options.bootstrapStack ?? this.clusterStack;
    for (const prop of ["orderingOnly", "deletionProtection", "previousId"] as const) {
      requireKnown(cluster, prop, options[prop]);
    }
    for (const [name, seconds] of Object.entries(options.timeouts ?? {})) {
      checkInteger(cluster, `timeouts.${name}`, seconds as number, 1);
    }
    checkNamespace(cluster, "markerNamespace", options.markerNamespace);
    validateDrain(this);
    registryOf(cluster).chains.push(this);
  }

  public get markerNamespace(): string {
    return this.options.markerNamespace ?? "kube-system";
  }

  public connect(connection: ClusterConnection, drains: DrainRuleInput[]): void {
    validateConnection(this.cluster, connection, this.options.overrides ?? {});
    this.connection = connection;
    this.builtInDrains.push(...drains);
    this.segment(this.clusterStack).openFirstCheckpoint();
    this.segment(this.homeStack).open();
  }

  public segment(stack: TerraformStack): Segment {
    if (!this.segments.has(stack)) {
      if (!TerraformStack.isStack(stack) || stack.node.root !== this.cluster.node.root) {
        const name = (stack as IConstruct | undefined)?.node?.path;
        fail(this.cluster, `"${name}" is not a stack of this app.`, "Pass a TerraformStack that has the same App.");
      }
      this.segments.set(stack, new Segment(this, stack));
    }
    return this.segments.get(stack)!;
  }

  public timeout(name: keyof typeof DEFAULT_SECONDS): number {
    return this.options.timeouts?.[`${name}Seconds`] ?? DEFAULT_SECONDS[name];
  }

  public requireProgram(scope: IConstruct, feature: string): void {
    if (this.options.orderingOnly) {
      const problem = `${feature} needs the bundled program, but ${this.cluster.node.path} has orderingOnly set.`;
      fail(scope, problem, "Remove one or the other.");
    }
  }
}
