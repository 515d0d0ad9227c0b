import { TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { fail } from "../util/errors";
import type { Chain } from "./chain";
import { Check } from "./check";
import { CLUSTER, STAGES, WORKLOADS } from "./names";
import { isSameStage, placementOf } from "./placement";

/** What comes after one checkpoint and before the next. */
export class Stage {
  /** Its key in `Stages`, such as "nodes". */
  public readonly name: string;
  /** @internal */
  public readonly _chain: Chain;
  /** @internal */
  public readonly _index: number;

  /** @internal */
  public constructor(
    chain: Chain,
    index: number,
    private readonly stack: TerraformStack,
  ) {
    this.name = STAGES[index];
    this._chain = chain;
    this._index = index;
  }

  /** Orders every managed resource below these constructs, whether it is there now or added later. */
  public add(...constructs: IConstruct[]): void {
    for (const construct of constructs) {
      const { cluster } = this._chain;
      if (cluster.node.scopes.includes(construct)) {
        const remedy = "Add the constructs beside the cluster one by one.";
        fail(construct, `It holds the cluster, so it cannot be in ${this}.`, remedy);
      }
      const placement = placementOf(construct);
      if (placement.explicit && !isSameStage(placement.explicit, this)) {
        fail(construct, `It is in ${placement.explicit} and in ${this}.`, "Add it to one stage only.");
      }
      placement.explicit = this;
    }
  }

  /** The checkpoint after this stage waits for these as well. */
  public addCheck(...checks: Check[]): void {
    const { cluster } = this._chain;
    this._chain.requireProgram(cluster, "A check");
    if (this._index === WORKLOADS) {
      fail(cluster, "No checkpoint follows the workloads stage.", "Add the check to stages.config.");
    }
    const stack = this._index === CLUSTER ? TerraformStack.of(cluster) : this.stack;
    this._expect(stack, ...checks);
  }

  /** Names the stage and its cluster, as errors do. */
  public toString(): string {
    return `the ${this.name} stage of ${this._chain.cluster.node.path}`;
  }

  /** @internal The stage of a construct that the user places nowhere. The nearest such default wins. */
  public _default(construct: IConstruct): void {
    placementOf(construct).default = this;
  }

  /** @internal The library's own checks, made in the owner's stack. They are dropped with `orderingOnly`. */
  public _expect(owner: IConstruct, ...checks: Check[]): void {
    const stack = TerraformStack.of(owner);
    this._chain.checks.push(...checks.map(({ _input: check }) => ({ stack, index: this._index, check })));
  }
}

/** A cluster's six stages, in the order of a deploy. A destroy runs the other way. */
export interface Stages {
  /** Network, egress, IAM, the control plane and the deployer's access. */
  readonly cluster: Stage;
  /** What needs no node: the CNI, kube-proxy, their roles. */
  readonly plugins: Stage;
  /** Node groups and pools. */
  readonly nodes: Stage;
  /** DNS, CSI, cert-manager, ingress, operators. */
  readonly controllers: Stage;
  /** Issuers, storage classes, autoscaler pools. */
  readonly config: Stage;
  /** Applications. */
  readonly workloads: Stage;
}
