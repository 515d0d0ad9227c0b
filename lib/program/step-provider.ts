import { TerraformElement } from "cdktf";
import { IConstruct } from "constructs";
import { CHECKPOINTS } from "../chain/names";
import { sharedInStack } from "../common/shared";

const ALIAS = "lifecycle";
const LANES = CHECKPOINTS.slice(1);

/**
 * An alias of Terraform's built-in provider, for the steps that come after the cluster's providers.
 *
 * A change to something upstream of those providers waits for downstream steps to be destroyed, which wait for a
 * removed release, which needs the providers. Terraform breaks that cycle only between different providers. The
 * edge that closes it may also be one between two steps, so each checkpoint's probe has a `lane` of its own.
 */
export function stepProvider(scope: IConstruct, lane?: string): string {
  sharedInStack(scope, "steps", (parent, id) => new BuiltInProvider(parent, id));
  return `terraform.${ALIAS}${lane ? `_${lane}` : ""}`;
}

class BuiltInProvider extends TerraformElement {
  public override toTerraform(): object {
    return { provider: { terraform: [ALIAS, ...LANES.map((lane) => `${ALIAS}_${lane}`)].map((alias) => ({ alias })) } };
  }
}
