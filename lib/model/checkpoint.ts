import { NullProvider } from "@cdktf/provider-null/lib/provider";
import { Resource } from "@cdktf/provider-null/lib/resource";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { addLifecycle } from "../terraform/lifecycle";
import { withNewestVersion } from "../terraform/provider-version";
import { sharedInStack } from "../terraform/shared";
import { text } from "../terraform/text";
import type { Chain } from "./chain";
import { CHECKPOINT_IDS, CHECKPOINTS } from "./names";

class OwnNullProvider extends NullProvider {
  public override toTerraform(): object {
    return withNewestVersion(this, super.toTerraform());
  }
}

/** A stable anchor between two stages. Whatever depends on it becomes a member of the stage after it. */
export class Checkpoint extends Resource {
  /** @internal */
  public readonly _chain: Chain;
  /** @internal */
  public readonly _index: number;

  /** @internal */
  public constructor(scope: Construct, chain: Chain, index: number, triggers: Record<string, string> = {}) {
    super(scope, CHECKPOINT_IDS[index], {
      // Aliased, so that the user's own null provider fits beside it.
      provider: sharedInStack(scope, "null", (parent, id) => new OwnNullProvider(parent, id, { alias: "lifecycle" })),
      triggers: { checkpoint: CHECKPOINTS[index], ...triggers },
    });
    // Terraform 1.5 loses the order through a resource that does not change, unless that has a condition.
    addLifecycle(this, {
      postcondition: [{ condition: '${self.id != ""}', errorMessage: "A checkpoint always has an ID." }],
    });
    this._chain = chain;
    this._index = index;
  }

  /** Terraform stops here unless the condition, a token such as one from `Op`, is true. */
  public addPrecondition(condition: unknown, errorMessage: string): void {
    const precondition = { condition: Token.asString(condition), errorMessage: text(errorMessage) };
    addLifecycle(this, { precondition: [precondition] });
  }
}

/** A cluster's five checkpoints, in the order in which they pass. */
export interface Checkpoints {
  /** An authorized API call succeeds. */
  readonly cluster: Checkpoint;
  /** What needs no node is installed. */
  readonly plugins: Checkpoint;
  /** Each group has its minimum of Ready nodes. */
  readonly nodes: Checkpoint;
  /** Rollouts are done, CRDs are established and webhooks answer. */
  readonly controllers: Checkpoint;
  /** The user's own checks pass. */
  readonly ready: Checkpoint;
}
