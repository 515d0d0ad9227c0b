/** Reads a second plan that is not empty, and tells the app's faults from what only the sandbox causes. */
import { providerOf } from "../../inspect/graph";
import type { Block } from "../../inspect/model";
import { walk } from "../../inspect/reach";
import type { RehearsalFailure } from "../../protocol/rehearsal";
import { canBeMadeUp } from "../copy/allowed";
import type { Draft } from "../copy/draft";
import { trace } from "../copy/trace";
import { type Change, parsePlan } from "../sandbox/terraform/plan";
import type { RunResult } from "../sandbox/terraform/run";
import { blockOf, pathOf, withoutKeys } from "./spans";

const changesIn = (plan: RunResult): Change[] => parsePlan(plan).changes.filter(({ action }) => action !== "read");

/**
 * A cloud's resource that differs even without a refresh was never as its code says: its stand-in did not keep what it was
 * given. One that differs only after a refresh was changed later, as by another resource of the app.
 */
export async function judgeSecondPlan(
  draft: Draft,
  plan: RunResult,
  planWithoutRefresh: () => Promise<RunResult>,
): Promise<RehearsalFailure[]> {
  const { stack, needs } = draft;
  const changes = changesIn(plan).map(({ address, action }) => {
    const diff = plan.stdout.split(/^(?= {2}# [\w.-]+\S* )/m).find((part) => part.startsWith(`  # ${address} `)) ?? "";
    const lines = diff.split("\n").filter((line) => /^ {4,}[-+~] /.test(line));
    const [owner, block] = locate(draft, address);
    const outermost = blockOf([stack], stack.name, address);
    return { address, action, lines, owner, block, outermost, path: pathOf([stack], stack.name, address) };
  });
  const outputs = /^Changes to Outputs:(\n .*)+/m.exec(plan.stdout)?.[0];
  if (outputs && changes.length === 0) {
    const remedy = "Give each output a value that stays the same.";
    return [{ phase: "plan", construct: stack.path, cause: `A second plan is not empty. ${outputs}`, remedy }];
  }

  const ofClouds = changes.filter(
    ({ owner, block }) => block && canBeMadeUp(block.type) && (owner.madeUp.has(block) || !isVolatile(owner, block)),
  );
  const neverKept = new Set(ofClouds.length > 0 ? changesIn(await planWithoutRefresh()).map((one) => one.address) : []);
  const causes = ofClouds.filter(({ address }) => neverKept.has(address));
  const starts = causes.flatMap(({ outermost }) => outermost ?? []);
  const downstream = new Set([...starts, ...walk(starts, "neededBy").keys()]);

  return changes.flatMap((change): RehearsalFailure[] => {
    const { action, lines, owner, block, outermost, path } = change;
    if (causes.includes(change)) {
      needs.notes.add(`A second plan would ${action} ${path}, but only as the sandbox is not the cloud.`);
      return [];
    }
    const keepsChanging = block && isVolatile(owner, block);
    const isUnknown = lines.some((line) => line.includes("(known after apply)"));
    if (!keepsChanging && isUnknown && downstream.has(outermost!)) return [];
    const cause = [`A second deploy would ${action} it.`, ...lines.slice(0, 8).map((line) => line.trim())].join("\n");
    const remedy = keepsChanging ? "Give it a value that stays the same, or ignore changes to it." : undefined;
    return [{ phase: "plan", construct: path, cause, remedy }];
  });
}

function locate(draft: Draft, instance: string): [Draft, Block | undefined] {
  const address = withoutKeys(instance);
  const owner = draft.all.findLast(({ prefix }) => address.startsWith(prefix))!;
  return [owner, owner.stack.blocks.get(address.slice(owner.prefix.length))];
}

function isVolatile(draft: Draft, block: Block): boolean {
  const tags = providerOf(block)?.config.default_tags;
  return /\b((plan)?timestamp|uuid|bcrypt)\s*\(/.test(JSON.stringify(trace(draft, [block.config, tags]).values));
}
