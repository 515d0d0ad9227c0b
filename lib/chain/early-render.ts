/**
 * CDKTF resolves a stack once to find references across stacks, throws the result away, runs the Aspects, and resolves it
 * again. With one stack and no Aspect of the user's, the first result is already the last, unless a token added constructs.
 */
import { Aspects, IAspect, TerraformStack } from "cdktf";
import { registryOf } from "./registry";

/** Returns a function that hands over that first result, once, if `app.synth()` could keep it. */
export function renderEarly(stack: TerraformStack, ours: IAspect): () => unknown {
  const prepare = stack.prepareStack;
  let config: unknown;
  const prepareByRendering = (): void => {
    // Whoever wraps this may change the stack afterwards.
    const isOutermost = stack.prepareStack === prepareByRendering;
    config = isOutermost && registryOf(stack).synthesizing && standsAlone(stack, ours) ? tryRender(stack) : undefined;
    if (!config) prepare.call(stack);
  };
  if (prepare === TerraformStack.prototype.prepareStack) stack.prepareStack = prepareByRendering;
  return (): unknown => {
    const kept = config;
    config = undefined;
    return kept;
  };
}

function standsAlone(stack: TerraformStack, ours: IAspect): boolean {
  return stack.node.root.node
    .findAll()
    .every(
      (construct) =>
        (construct === stack || !TerraformStack.isStack(construct)) &&
        Aspects.of(construct).all.every((aspect) => aspect === ours),
    );
}

function tryRender(stack: TerraformStack): unknown {
  try {
    return stack.toTerraform();
  } catch {
    // A token may rely on the preparing pass, and a validation may explain the fault better.
    return undefined;
  }
}
