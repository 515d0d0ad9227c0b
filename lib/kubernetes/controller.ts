import { Token, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { Chain } from "../chain/chain";
import { ICluster } from "../chain/cluster";
import { placementOf } from "../chain/registry";
import { checkInteger, fail, requireKnown } from "../common/errors";
import { hasToken } from "../common/text";
import { ControllerContract } from "./contract";

export interface ControllerProps extends ControllerContract {
  readonly cluster: ICluster;
}

/**
 * Declares that its scope installs a controller, by default in the `controllers` stage. What depends on that scope
 * waits until the controller is ready, and is destroyed before the controller's guard runs.
 */
export class Controller extends Construct {
  /** @internal */
  public readonly _contract: ControllerContract;

  public constructor(scope: Construct, id: string, { cluster, ...contract }: ControllerProps) {
    super(scope, id);
    if (TerraformStack.isStack(scope) || cluster.node.scopes.includes(scope)) {
      const remedy = "Create it inside the construct that installs the controller, and nothing else.";
      fail(this, "It would make a whole stack or cluster a controller.", remedy);
    }
    for (const prop of ["provides", "needs", "after", "conflicts", "settleSeconds"] as const) {
      if (hasToken(contract[prop])) fail(this, `${prop} holds a token, but is needed at synth.`, "Give plain values.");
    }
    for (const prop of ["crds", "webhooks"] as const) requireKnown(this, prop, contract[prop]);
    checkInteger(this, "settleSeconds", contract.settleSeconds, 0);
    for (const { kind, finalizers } of contract.finalizes ?? []) {
      if (!Token.isUnresolved(finalizers) && (finalizers.length === 0 || finalizers.includes(""))) {
        fail(this, `finalizes names no finalizer for ${kind}.`, "Name the finalizers that this controller removes.");
      }
    }

    this._contract = contract;
    Chain.of(cluster).controllers.push(this);
    cluster.inStack(TerraformStack.of(this));
    placementOf(scope).default ??= cluster.stages.controllers;
  }
}
