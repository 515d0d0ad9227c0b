import { TerraformElement } from "cdktf";
import { IConstruct } from "constructs";
import { CHECKPOINTS } from "../model/names";
import { sharedInStack } from "../terraform/shared";

/** By checkpoint. The first one's probe precedes the providers, so its place goes to all other steps. */
const ALIASES = ["lifecycle", ...CHECKPOINTS.slice(1).map((name) => `lifecycle_${name}`), "lifecycle_prepare"];

/** In place of a checkpoint's index, for the step that precedes all releases. */
export const BEFORE_RELEASES = ALIASES.length - 1;

/**
 * An alias of Terraform's built-in provider, for the steps that come after the cluster's providers.
 *
 * A change to something upstream of those providers waits for downstream steps to be destroyed, which wait for a
 * removed release, which needs the providers. Terraform breaks that cycle only between different providers. The
 * edge that closes it may also be one between two steps, so the steps that are replaced before a checkpoint
 * have an alias of their own.
 */
export function stepProvider(scope: IConstruct, checkpoint?: number): string {
  sharedInStack(scope, "steps", (parent, id) => new BuiltInProvider(parent, id));
  return `terraform.${ALIASES[checkpoint ?? 0]}`;
}

class BuiltInProvider extends TerraformElement {
  public override toTerraform(): object {
    return { provider: { terraform: ALIASES.map((alias) => ({ alias })) } };
  }
}
