/** The steps that concern a whole stack's way down. */
import { LEDGER_LABEL, StackInput, TICKET_LABEL } from "../../protocol/release-input";
import { insist } from "../cluster/calls";
import { CONFIG_MAPS } from "../cluster/marker";
import { Session } from "../cluster/session";
import { isSkipped } from "../cluster/skip";
import { ignoreForbidden } from "../errors";
import { thisRun } from "../gate/whole-destroy";
import { pathOf } from "../kube/discovery";
import { excerpt, log } from "../output";
import { endPatches } from "../patches/commands";
import { reportLeftInstalled } from "../releases/deploy";
import { Holdings } from "../releases/holdings";
import { reportKept } from "../releases/prune";
import { leave, pruneUninstalled } from "../releases/uninstall";
import { DrainContext } from "./context";
import { liftSuspensions } from "./suspension";

/** `permit`. It never fails: without a permit less is deleted, and the next step says what is wrong with the connection. */
export async function permit(input: StackInput): Promise<void> {
  try {
    await (await Session.open("The permit", { ...input, timeoutSeconds: 20 })).marker.setPermit(true);
  } catch (error) {
    log(`Could not record that the whole stack is being destroyed: ${excerpt((error as Error).message)}`);
  }
}

/** `resume` */
export async function resume(input: StackInput): Promise<void> {
  const session = await Session.open("Recovery from an unfinished destroy", input);
  if (session.marker.hasPermit) await session.marker.setPermit(false);
  const drain = input.drain && new DrainContext(session, input.drain);
  if (drain) await session.waiter.retry("suspended applications", () => liftSuspensions(drain).catch(ignoreForbidden));
}

/** `leave`. In a destroy the teardowns see to each stage in its turn. */
export async function leaveCode(input: StackInput): Promise<void> {
  if (thisRun().command?.mode === "destroy") return;
  await unlessSkipped("the removal of releases", input, leave);
}

/** `last-teardown` */
export function lastTeardown(input: StackInput): Promise<void> {
  return unlessSkipped("the last teardown", input, (holdings) => endStack(holdings, input));
}

export async function endStack(holdings: Holdings, { withoutNodes }: StackInput): Promise<void> {
  const { session, ledger } = holdings;
  reportKept(await pruneUninstalled(holdings, "cluster", !withoutNodes));
  if (!(await session.marker.isWholeDestroy(0))) return;
  for (const history of await holdings.installed()) {
    if (ledger.entryOf(history) && history.latest.stamp?.stackId === ledger.stackId) reportLeftInstalled(history);
  }
  if (session.preview) return;
  // Those that left the code with no deploy since.
  await endPatches(holdings);
  // Those of steps, and a ledger's twin, whose creation was cut off before Terraform had state for them.
  const path = pathOf(CONFIG_MAPS, session.input.marker.namespace);
  for (const label of [TICKET_LABEL, LEDGER_LABEL]) {
    const options = { labelSelector: `${label}=${ledger.stackId}`, metadataOnly: true };
    for (const { metadata } of (await insist(() => session.client.list(path, options)).catch(ignoreForbidden)) ?? []) {
      if (metadata.name !== session.input.ledger!.name)
        await insist(() => session.client.delete(`${path}/${metadata.name}`));
    }
  }
}

async function unlessSkipped(
  what: string,
  input: StackInput,
  work: (holdings: Holdings) => Promise<void>,
): Promise<void> {
  if (isSkipped(what, input.cluster)) return;
  await work((await Holdings.open(await Session.open(what[0].toUpperCase() + what.slice(1), input)))!);
}
