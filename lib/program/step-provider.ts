import { TerraformElement } from "cdktf";
import { IConstruct } from "constructs";
import { sharedInStack } from "../common/shared";

const ALIAS = "lifecycle";

/**
 * An alias of Terraform's built-in provider, for the steps that come after the cluster's providers.
 *
 * A change to something upstream of those providers waits for downstream steps to be destroyed, which wait for a
 * removed release, which needs the providers. Terraform breaks that cycle only between different providers.
 */
export function stepProvider(scope: IConstruct): string {
  sharedInStack(scope, "steps", (parent, id) => new BuiltInProvider(parent, id));
  return `terraform.${ALIAS}`;
}

class BuiltInProvider extends TerraformElement {
  public override toTerraform(): object {
    return { provider: { terraform: [{ alias: ALIAS }] } };
  }
}
