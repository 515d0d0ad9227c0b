/** The steps before and after a deploy's releases. */
import { DeployInput, LEDGER, LedgerEntry } from "../../protocol/release-input";
import { inParallel } from "../cluster/calls";
import { Session } from "../cluster/session";
import { repairIfRequested } from "../drift/repair";
import { isTransient } from "../errors";
import { log } from "../output";
import { endPatches } from "../patches/commands";
import { run as probe } from "../probe/command";
import { terraformProcess } from "../terraform-run";
import { readHandOff, removeHandOff, writeHandOff } from "./hand-off";
import { History } from "./history";
import { Holdings } from "./holdings";
import { correctLongIntegers } from "./integers";
import { entryKey } from "./ledger";
import { prune, reportKept } from "./prune";
import { recordInstalls, recover } from "./recover";
import { deleteTicket } from "./ticket";
import { settleRecords } from "./uninstall";
import { watchStage } from "./watch";

async function open(subject: string, input: DeployInput): Promise<Holdings> {
  const session = await Session.open(subject, input);
  const holdings = (await Holdings.open(session))!;
  await holdings.ledger.write({ [LEDGER.state]: holdings.stateOf(holdings.inventory.stack) });
  await deleteTicket(session, input);
  return holdings;
}

/** `prepare` */
export async function prepare(input: DeployInput): Promise<void> {
  const holdings = await open(`The releases of the ${input.stage} stage`, input);
  const { ledger, own } = holdings;
  const here = own.filter(({ stage }) => stage === input.stage);
  const entries = ledger.entries.filter(
    ({ stage, id }) => stage === input.stage || here.some((release) => release.id === id),
  );
  const named = here.flatMap(({ namespace, name }) => (namespace && name ? { namespace, name } : []));
  const releases = [...new Map([...named, ...entries].map((release) => [entryKey(release), release])).values()];
  await inParallel(releases, async (release) => (await holdings.history(release))?.unpark());
  holdings.forgetHistories();
  await inParallel(releases, async (release) => {
    const history = await holdings.history(release);
    const stamp = await history?.lastStamp();
    if (history && (stamp ? stamp.stackId === ledger.stackId : !holdings.isStamped)) await recover(holdings, history);
  });
  await ledger.unsettle([input.stage!]);
  await repairIfRequested(holdings, input.stage);
  writeHandOff(input);
}

/** `prepare-late`: for a release that changes though its code does not. If it fails, the next deploy runs `prepare`. */
export async function prepareLate(input: DeployInput): Promise<void> {
  const { ledger } = await open(`A release of the ${input.stage} stage`, input);
  await ledger.unsettle([input.stage!]);
  if (!readHandOff(ledger.stackId)) writeHandOff(input);
}

/** `reprobe`: runs a stage's checks again after a change. */
export async function reprobe(input: DeployInput): Promise<void> {
  const { subject = "", checks = [], done = {} } = input;
  const { ledger } = await open(subject, input);
  // So that the next deploy runs it too, if it fails now.
  await ledger.write(Object.fromEntries(Object.keys(done).map((key) => [key, null])));
  await probe({ ...input, subject, checks });
  await ledger.write(done);
}

/** `watch`. Only a release's failure is its own: whatever else goes wrong here, the deploy does not need it. */
export async function watch(input: DeployInput): Promise<void> {
  const holdings = await open(`Watching the ${input.stage} stage`, input);
  // It would hold the only slot, and no release could start.
  if (terraformProcess()?.args.some((argument) => /^--?parallelism=1$/.test(argument))) return;
  await watchStage(holdings, input.stage!).catch((error: unknown) => {
    if (!isTransient(error)) throw error;
  });
}

/** `finish` */
export async function finish(input: DeployInput): Promise<void> {
  // A late one has work only if its release has changed, and no other `finish` has run since.
  if (!input.ticket && !readHandOff(input.ledger.stackId)) return;
  removeHandOff(input.ledger.stackId);
  const holdings = await open("The removal of what has left the code", input);
  const { ledger } = holdings;
  await recordInstalls(holdings);
  await correctLongIntegers(holdings);
  await endPatches(holdings, holdings.inventory.patches);
  await repairIfRequested(holdings);
  await settleRecords(holdings, ledger.entries, (entry) => !holdings.isInCode(entry));
  reportKept(await prune(holdings, { mode: "deploy", finished: true }));

  const entries: Record<string, string | null> = Object.fromEntries(
    ledger.entries.map((entry) => [entryKey(entry), null]),
  );
  for (const history of await holdings.installed()) {
    const stamp = await history.lastStamp();
    if (stamp?.stackId !== ledger.stackId) continue;
    const { id, stage } = stamp;
    const { adopted, path } = ledger.entryOf(history) ?? {};
    const entry: LedgerEntry = { id, stage, path, adopted, version: history.current.stored.chart?.metadata?.version };
    if (holdings.isInCode(stamp)) entries[entryKey(history)] = JSON.stringify(entry);
    else if (!holdings.heirOf(history) && ledger.entryOf(history)) reportLeftInstalled(history);
  }
  const done = Object.entries(input.done ?? {}).map(([key, value]) => [key, value || null]);
  await ledger.write({ ...entries, ...Object.fromEntries(done), [LEDGER.stamped]: "true" });
}

export function reportLeftInstalled({ namespace, name }: History): void {
  log(
    `The release ${namespace}/${name} stays installed, with all its objects, as it was adopted or has left Terraform's state.`,
  );
}
