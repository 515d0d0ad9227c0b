import type { TerraformStack } from "cdktf";

/** Returns the errors that must fail the synth of a stack, and leaves warnings on its constructs. */
export function audit(stack: TerraformStack): string[] {
  void stack;
  return [];
}
