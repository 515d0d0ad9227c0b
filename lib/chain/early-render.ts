/**
 * CDKTF resolves a stack once to find references across stacks, throws the result away, runs the Aspects, and resolves it
 * again. With one stack, and no code of the user's to run in or between the two, the first result is already the last.
 */
import { Aspects, DefaultTokenResolver, IAspect, TerraformStack } from "cdktf";
import { isPure } from "../common/pure-tokens";
import { registryOf } from "./registry";

/** Returns a function that hands over that first result, once, if `app.synth()` could keep it. */
export function renderEarly(stack: TerraformStack, ours: IAspect): () => unknown {
  const prepare = stack.prepareStack;
  let config: unknown;
  const prepareByRendering = (): void => {
    const isStock = stack.prepareStack === prepareByRendering && synthesizesAsUsual(stack);
    config = isStock && registryOf(stack).synthesizing && standsAlone(stack, ours) ? tryRender(stack) : undefined;
    if (!config) prepare.call(stack);
  };
  if (prepare === TerraformStack.prototype.prepareStack) stack.prepareStack = prepareByRendering;
  return (): unknown => {
    const kept = config;
    config = undefined;
    return kept;
  };
}

/** CDKTF does not export its synthesizer's class. */
function synthesizesAsUsual({ synthesizer, runAllValidations }: TerraformStack): boolean {
  return (
    synthesizer.constructor.name === "StackSynthesizer" &&
    !Object.hasOwn(synthesizer, "synthesize") &&
    runAllValidations === TerraformStack.prototype.runAllValidations
  );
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

/** Gives up before it would run a token of the user's, and on any error, which a validation may explain better. */
function tryRender(stack: TerraformStack): unknown {
  const { prototype } = DefaultTokenResolver;
  const { resolveToken } = prototype;
  prototype.resolveToken = function (token, context, postProcessor): unknown {
    if (!isPure(token)) throw new Error("This token may rely on the preparing pass.");
    return resolveToken.call(this, token, context, postProcessor);
  };
  try {
    return stack.toTerraform();
  } catch {
    return undefined;
  } finally {
    prototype.resolveToken = resolveToken;
  }
}
