import type { ReleaseInput, TeardownInput } from "../../protocol/input";
import { PartialDestroy } from "../cluster/marker";
import { Session } from "../cluster/session";
import { isSkipped } from "../cluster/skip";
import { isSameRelease } from "../operators/operator";
import { log } from "../output";
import { Holdings } from "../releases/holdings";
import { beforeOperatorsGo, beforeStageGoes, pruneUninstalled } from "../releases/uninstall";
import { refuseDiskLoss } from "./azure-disks";
import { DrainContext } from "./context";
import { listRemains, runDrain } from "./drain";
import { checkDeleteHooks } from "./hooks";

/** `teardown`: clears the way for a stage's members to be destroyed. */
export async function run(input: TeardownInput): Promise<void> {
  if (isSkipped(`the teardown of the ${input.stage} stage`, input.cluster)) return letHelmUninstall(input);
  await tearDown(await Session.open("The drain", input), input);
}

export async function tearDown(session: Session, input: TeardownInput): Promise<void> {
  const { stage } = input;
  const holdings = await Holdings.open(session);
  await refuseDiskLoss(session, input, holdings);
  if (holdings) await pruneUninstalled(holdings, stage);
  const drain = input.drain && new DrainContext(session, input.drain);
  if (drain) {
    try {
      await runDrain(drain, { gitOpsOnly: stage === "workloads", settle: stage === "config" });
    } catch (error) {
      // Passing takes a teardown out of state. That is harmless only here, as the later ones repeat this one's step.
      if (!(error instanceof PartialDestroy && stage === "workloads")) throw error;
      log("GitOps is left running, as only a part of the stack is being destroyed or replaced.");
    }
    // This is the first drain to be created and the last to run, so the list is final and is never missed.
    if (stage === "nodes") await listRemains(drain, input);
  }
  await checkDeleteHooks(session, input.releases ?? []);
  if (!holdings) return;
  if (!input.withoutNodes) await beforeOperatorsGo(holdings, unguarded(holdings, input), drain);
  await beforeStageGoes(holdings, stage);
}

/** Terraform runs a guard only if both the state and today's code have it. */
function unguarded(holdings: Holdings, { stage, releases = [], guarded = [] }: TeardownInput): ReleaseInput[] {
  const hasGuard = (release: ReleaseInput): boolean =>
    guarded.some((one) => isSameRelease(one, release)) &&
    (!holdings.ledger.entryOf(release) || holdings.declarationOf(release)?.guarded === true);
  return [...holdings.ledger.entries.filter((entry) => entry.stage === stage), ...releases].filter(
    (one) => !hasGuard(one),
  );
}

/** Even past a skipped teardown, the stack's own objects should go with their releases, if the cluster is still there. */
async function letHelmUninstall(input: TeardownInput): Promise<void> {
  if (!input.ledger) return;
  try {
    const holdings = await Holdings.open(await Session.open("The teardown", { ...input, timeoutSeconds: 10 }));
    if (holdings) await beforeStageGoes(holdings, input.stage);
  } catch {
    log("WARNING: The objects of this stage's charts and manifests stay in the cluster, if it still exists.");
  }
}
