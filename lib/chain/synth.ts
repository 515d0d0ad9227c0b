/** Gets the wiring to run in every kind of synth. */
import { join } from "node:path";
import {
  App,
  Aspects,
  IAspect,
  IResolveContext,
  Lazy,
  LocalBackend,
  TerraformBackend,
  TerraformLocal,
  TerraformStack,
} from "cdktf";
import { IConstruct } from "constructs";
import { describe } from "../common/errors";
import { pure } from "../common/pure-tokens";
import { withQuickResolver } from "../common/resolve";
import { sharedInStack } from "../common/shared";
import { untraced } from "../common/traces";
import { audit } from "../inspect/audit";
import { renderEarly } from "./early-render";
import { registryOf } from "./registry";
import { wire } from "./wire";

const hooked = new WeakSet<IConstruct>();

export function wireAtSynth(stack: TerraformStack): void {
  if (hooked.has(stack)) return;
  hooked.add(stack);
  wrapSynth(stack.node.root);
  const registry = registryOf(stack);

  // `Testing.synth` calls neither `app.synth` nor `prepareStack`, only the stack's Aspects.
  const aspect: IAspect = {
    visit(node: IConstruct): void {
      if (node !== stack || registry.synthesizing) return;
      wireApp(stack.node.root);
      prepare(stacksOf(stack.node.root));
      const errors = audit(stack);
      if (errors.length > 0) throw new Error(errors.join("\n"));
    },
  };
  Aspects.of(stack).add(aspect);
  const takeEarly = renderEarly(stack, aspect);

  stack.node.addValidation({
    validate(): string[] {
      if (registry.wiredSize === undefined) return [neverWired(stack)];
      if (process.env.SYNTH_HCL_OUTPUT === "true" || process.env.SYNTH_HCL_OUTPUT === "1") {
        return [describe(stack, "CDKTF's HCL output cannot express the chain.", "Synthesize without --hcl.")];
      }
      const early = takeEarly();
      // The user's own Aspects and tokens have run by now, and may have added members.
      const grown = stack.node.findAll().length !== registry.wiredSize.get(stack);
      if (grown) wireApp(stack.node.root);
      if (!registry.synthesizing) return [];
      const config = early && !grown ? early : stack.toTerraform();
      registry.audited.set(stack, config);
      return audit(stack, config);
    },
  });

  // Only validations lie between the audit and the writing, and rendering the stack again would cost a tenth of a synth.
  const render = stack.toTerraform.bind(stack);
  stack.toTerraform = (): unknown => {
    const config = registry.audited.get(stack) ?? render();
    registry.audited.delete(stack);
    return config;
  };

  // Validations can be skipped, but this is resolved whenever the stack is written. It leaves nothing in the JSON.
  const guard = pure(
    Lazy.anyValue({
      produce(context: IResolveContext): undefined {
        if (registry.wiredSize === undefined && !context.preparing) throw new Error(neverWired(stack));
      },
    }),
  );
  sharedInStack(stack, "wired", (parent, id) => new TerraformLocal(parent, id, guard));
}

/** References across stacks are collected before any Aspect runs, so only this is early enough for them. */
function wrapSynth(root: IConstruct): void {
  if (hooked.has(root) || !App.isApp(root)) return;
  hooked.add(root);
  const registry = registryOf(root);
  const synth = root.synth.bind(root);
  root.synth = (): void => {
    registry.synthesizing = true;
    try {
      withQuickResolver(() => {
        wireApp(root);
        synth();
      });
    } finally {
      registry.synthesizing = false;
      registry.audited.clear();
    }
  };
}

function wireApp(root: IConstruct): void {
  const registry = registryOf(root);
  registry.wiredSize = new Map();
  const stacks = untraced(() => wire(root));
  stacks.forEach(wireAtSynth);
  if (registry.synthesizing) for (const stack of stacksOf(root)) stack.ensureBackendExists();
  for (const stack of stacks) registry.wiredSize.set(stack, stack.node.findAll().length);
}

/** As `app.synth` does, but a snapshot gets no default backend, whose path would name this machine. */
function prepare(stacks: TerraformStack[]): void {
  const bare = stacks.filter((stack) => !stack.node.findAll().some(TerraformBackend.isBackend));
  const standIns = bare.map((stack) => {
    const file = `terraform.${stack.node.id}.tfstate`;
    const path = Lazy.stringValue({
      produce: () => (registryOf(stack).synthesizing ? join(process.cwd(), file) : file),
    });
    return new LocalBackend(stack, { path });
  });
  for (const stack of stacks) stack.prepareStack();
  for (const backend of standIns) backend.node.scope!.node.tryRemoveChild(backend.node.id);
}

function stacksOf(root: IConstruct): TerraformStack[] {
  return root.node.findAll().filter(TerraformStack.isStack);
}

function neverWired(stack: TerraformStack): string {
  return describe(
    stack,
    "Its stages were never wired, so nothing would be ordered.",
    "Synthesize with app.synth() or Testing.synth(), and check `npm ls cdktf` for a second copy of cdktf.",
  );
}
