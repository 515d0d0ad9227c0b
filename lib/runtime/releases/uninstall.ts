/** What a destroy does about the stack's releases, around Terraform's uninstalls. */
import type { ReleaseInput } from "../../protocol/input";
import { RELEASE_STAGES } from "../../protocol/release-input";
import { inParallel } from "../cluster/calls";
import { Item } from "../cluster/item";
import { Destroying } from "../operators/outlive";
import { log } from "../output";
import { History } from "./history";
import { beforeUninstalls, outliveLeaving, withAction } from "./leave";
import { findOrphans, prune } from "./prune";
import { untilIdle } from "./recover";
import { Installed, isInstalled, releasesOf } from "./releases";
import { Intent, Stack } from "./stack";

async function destroyMode({ session }: Stack): Promise<Intent["mode"]> {
  return (await session.destroy.isWhole()) ? "destroy" : "partial";
}

/** The releases that the stack installed in a stage, whoever has them now. */
export async function releasesIn(stack: Stack, stage?: string): Promise<Installed[]> {
  const all = (await releasesOf(stack, { destroying: true })).filter(isInstalled);
  const stageOf = ({ history, facts }: Installed): string | undefined =>
    facts.owner === "stack"
      ? history.stamp?.stage
      : facts.owner === "app" && stack.record.entryOf(history)
        ? (stack.declarationOf(history)?.stage ?? stage)
        : undefined;
  return all.filter((release) => stageOf(release) && (!stage || stageOf(release) === stage));
}

/** With `-target` they may not be going at all, unless `certain`, and the uninstall then keeps their pods. */
export async function beforeOperatorsGo(
  stack: Stack,
  releases: Installed[],
  plain: ReleaseInput[],
  { certain, ...destroying }: Destroying & { certain?: boolean },
): Promise<void> {
  const going = [...withAction(releases, "let go"), ...(await stack.load(plain))];
  if (going.length === 0) return;
  const mode = await destroyMode(stack);
  if (certain || mode === "destroy") await outliveLeaving(stack, going, mode, destroying);
}

export async function beforeStageGoes(stack: Stack, releases: Installed[]): Promise<void> {
  if (releases.length > 0) await beforeUninstalls(stack, releases, await destroyMode(stack));
}

/** Sees to what the uninstalls so far have left. All stages after `stage` have gone. Returns what stays. */
export async function pruneUninstalled(stack: Stack, stage?: string, wait: boolean = true): Promise<Item[]> {
  if (stack.record.deployed && stack.namespaces.length === 0) return [];
  const objects = await stack.objects();
  const isPast = ({ history: { stamp } }: Installed): boolean =>
    stage !== undefined && RELEASE_STAGES.indexOf(stamp?.stage ?? "") > RELEASE_STAGES.indexOf(stage);
  const past = (await releasesOf(stack, { destroying: true, afterUninstalls: true }))
    .filter(isInstalled)
    .filter(isPast);
  await inParallel(past, async ({ state, history }) => {
    if (state === "leaving" && (await stack.session.destroy.isWhole())) await removeRelease(stack, history);
    else if (!stack.session.preview) await history.unpark();
  });
  if (past.length > 0) stack.forgetHistories();
  if ((await findOrphans(stack, objects)).length === 0) return [];
  return prune(stack, objects, { mode: (await stack.session.destroy.isWhole()) ? "destroy" : "deploy", wait });
}

/** For one that Terraform has lost track of. Its objects are then pruned. */
export async function removeRelease(stack: Stack, history: History): Promise<void> {
  const now = await untilIdle(stack, history);
  log(`Removing the release ${history}, which Terraform has lost track of.`);
  await now?.remove();
}

export function reportLeftInstalled(history: History): void {
  log(`The release ${history} stays installed, with all its objects, as it was adopted or has left Terraform's state.`);
}
