import { TerraformProvider, TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { fail, isKnown } from "../util/errors";

/** The provider of this type and alias in the scope's stack. Ask at synth, as it may be declared until then. */
export function providerIn<T extends TerraformProvider>(
  scope: IConstruct,
  type: string,
  alias: string | undefined,
): T | undefined {
  const stack = TerraformStack.of(scope);
  const isIt = (construct: IConstruct): construct is T =>
    TerraformProvider.isTerraformProvider(construct) &&
    construct.terraformResourceType === type &&
    construct.alias === alias;
  return stack.node.children.find(isIt) ?? stack.node.findAll().find(isIt);
}

/** As `providerIn`, but fails if there is none. */
export function findProvider<T extends TerraformProvider>(
  scope: IConstruct,
  type: string,
  alias: string | undefined,
): T {
  const stack = TerraformStack.of(scope);
  const found = providerIn<T>(scope, type, alias);
  if (!found) {
    fail(
      scope,
      `Stack "${stack.node.id}" has no ${type} provider ${alias ? `with the alias "${alias}"` : "without an alias"}.`,
      "Declare one in that stack, or give the cluster a `provider` that each of its stacks has.",
    );
  }
  return found;
}

/** A stack whose provider points elsewhere would look for the cluster in vain, or find its namesake. */
export function checkSameSetting(
  scope: IConstruct,
  type: string,
  setting: string,
  { own, here }: { own: string | undefined; here: string | undefined },
): void {
  if (isKnown(own) && isKnown(here) && own !== here) {
    const stack = TerraformStack.of(scope).node.id;
    const problem = `The ${type} provider of stack "${stack}" is for ${setting} ${here}, but the cluster is in ${own}.`;
    fail(scope, problem, `Give both providers the same ${setting}.`);
  }
}
