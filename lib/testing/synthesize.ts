import { TerraformStack, Testing } from "cdktf";
import { IConstruct } from "constructs";
import { StackSource } from "../inspect/model";

/** What `app.synth()` would write, with no file written and no validation run, as some of those call Terraform. */
export function synthesize(app: IConstruct): StackSource[] {
  const stacks = app.node.findAll().filter(TerraformStack.isStack);
  const backendless = stacks.filter((stack) => !stack.node.tryFindChild("backend"));
  // This is CDKTF's only public way to run a stack's Aspects, one of which wires the chain.
  for (const stack of stacks) Testing.synth(stack);
  // Cross-stack references become outputs and stack dependencies here.
  for (const stack of stacks) stack.prepareStack();
  const sources = stacks.map((stack) => ({
    name: stack.node.id,
    path: stack.node.path,
    dependencies: stack.dependencies.map((dependency) => dependency.node.path),
    config: stack.toTerraform(),
  }));
  // The default backend holds a path of this machine, which would show in a later Testing.synth() snapshot.
  for (const stack of backendless) stack.node.tryRemoveChild("backend");
  return sources;
}
