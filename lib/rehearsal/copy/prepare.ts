/** Turns a synthesized app into one that can reach only the sandbox. Nothing of it runs, and only modules are downloaded. */
import { readdirSync } from "node:fs";
import { providerName, stackBehind } from "../../inspect/graph";
import { entries, objects, stringsAt } from "../../inspect/json";
import type { Block, Stack } from "../../inspect/model";
import { canBeMadeUp, isAllowedType, PROVIDER_SETTINGS, SECTIONS } from "./allowed";
import { redirectChart } from "./charts";
import { Draft, nameOf, type Needs } from "./draft";
import { confineFunctions } from "./functions";
import { createInPlaceOfImport, findUnserved, makeUp } from "./made-up";
import { openModules } from "./modules";
import { liftProtection } from "./protection";
import { checkPostRenderer, redirectExternal, redirectProvisioners } from "./programs";
import { redirectProviders, releaseCheckpoints, statePath } from "./providers";
import { skipBlocks } from "./skip";
import { dropUnusedLocals, fillVariables } from "./variables";

interface Plan {
  readonly stacks: readonly Stack[];
  readonly timeoutSeconds: number;
  /** The app that is deployed first, whose resources are then in state. */
  readonly older: readonly Draft[];
  readonly say: (line: string) => void;
}

/** What cannot be redirected is added to `needs.refusals`. */
export async function prepare({ stacks, timeoutSeconds, older, say }: Plan, needs: Needs): Promise<Draft[]> {
  const drafts = stacks.map((stack) => new Draft(stack, needs)).filter(isPlain);
  for (const draft of drafts) await openModules(draft, say);
  const all = drafts.flatMap((draft) => draft.all);
  for (const draft of all) skipBlocks(draft);
  for (const draft of all) {
    refuseWhatIsHidden(draft);
    for (const [block, body] of draft.bodies) {
      if (block.type === "terraform_remote_state") redirectRemoteState(draft, block, body);
      else if (block.kind === "data" && block.type === "external") redirectExternal(draft, block, body);
      else checkType(draft, block);
      redirectProvisioners(draft, block, body);
      if (block.type !== "helm_release") continue;
      checkPostRenderer(draft, block, body);
      redirectChart(draft, block, body, timeoutSeconds);
    }
    liftProtection(draft);
    if (older.length === 0) createInPlaceOfImport(draft);
  }
  const unserved = findUnserved(all);
  for (const draft of all) makeUp(draft, unserved);
  for (const draft of all) {
    releaseCheckpoints(draft);
    const isSame = ({ stack, prefix }: Draft) => stack.name === draft.stack.name && prefix === draft.prefix;
    redirectProviders(draft, older.flatMap((one) => one.all).find(isSame));
    dropUnusedLocals(draft);
    confineFunctions(draft);
    if (!draft.caller) fillVariables(draft);
  }
  return drafts;
}

/** Terraform's JSON may also give blocks as lists, where one could pass unseen. CDKTF never writes those. */
function isPlain(draft: Draft): boolean {
  const isList = (value: unknown, depth: number): boolean =>
    Array.isArray(value) || (depth > 0 && entries(value).some(([, inner]) => isList(inner, depth - 1)));
  const depths = { resource: 2, data: 2, ephemeral: 2, module: 1, variable: 1, locals: 0 };
  const odd = Object.entries(depths).filter(([section, depth]) => isList(draft.config[section], depth));
  for (const [section] of odd)
    draft.refuse(section, "It is written as a list.", "Write it as CDKTF does, with no override.");
  return odd.length === 0;
}

function refuseWhatIsHidden(draft: Draft): void {
  const { stack, config } = draft;
  // A `check` only warns, and a `removed` block may hold a provisioner.
  delete config.check;
  config.removed &&= objects(config.removed).map(({ from, lifecycle }) => ({ from, lifecycle }));
  for (const section of Object.keys(config).filter((name) => !SECTIONS.has(name))) {
    draft.refuse(
      section,
      "A rehearsal does not know this kind of block.",
      "Leave it out of the app that you rehearse.",
    );
  }
  if (draft.caller) return;
  for (const file of readdirSync(stack.directory!).filter(
    (name) => /\.tf(\.json)?$/.test(name) && name !== "cdk.tf.json",
  )) {
    draft.refuse(
      file,
      "Terraform would read this file too, and a rehearsal cannot see into it.",
      "Move it out of the stack's folder.",
    );
  }
}

function checkType(draft: Draft, block: Block): void {
  const [name] = providerName(block).split(".");
  const [source = name] = stringsAt(draft.stack.config, `terraform.required_providers.${name}.source`);
  const known = Object.hasOwn(PROVIDER_SETTINGS, name) && block.type.startsWith(`${name}_`);
  if (!known || source.replace(/^((registry\.\w+\.\w+\/)?hashicorp\/)/, "") !== name) {
    draft.refuse(block, `It needs the provider "${source}", which the sandbox lacks.`);
  } else if (!isAllowedType(block.type) && !canBeMadeUp(block.type))
    draft.refuse(block, `The sandbox has no stand-in for ${block.type}.`);
}

/** A reference across stacks reads the sandbox's state. Any other state is the user's. */
function redirectRemoteState(draft: Draft, block: Block, body: any): void {
  // The library's own reads an empty state, only to hold on to its defaults.
  const isEmpty = /^assets\/kube-lifecycle_empty-state_[0-9A-F]{8}\/current\/empty-state\.json$/.test(
    body.config?.path,
  );
  if (isEmpty)
    return void Object.assign(body, { backend: "local", config: { path: body.config.path }, workspace: undefined });
  const source = stackBehind(draft.stack, nameOf(block));
  if (!source) return draft.refuse(block, "It reads a state of yours.", "Skip it, and give values for its `outputs`.");
  for (const key of Object.keys(objects(body)[0])) delete body[key];
  Object.assign(body, { backend: "local", config: { path: statePath(source.name) } });
}
