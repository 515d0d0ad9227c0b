/** What happens around Helm's uninstall, which by itself deletes nothing. */
import type { ReleaseInput } from "../../protocol/input";
import { DATA_KINDS, RELEASE_STAGES } from "../../protocol/release-input";
import { inParallel } from "../cluster/calls";
import { Item, kindOf, nameOf } from "../cluster/item";
import { HELM_POLICY, Retention, RETENTION } from "../gate/marks";
import { isSameRelease, operatorsIn } from "../operators/operator";
import { Destroying, outlive, stillNeeded } from "../operators/outlive";
import { log } from "../output";
import { stopAggregating } from "./aggregation";
import { marked } from "./documents";
import { History } from "./history";
import { Holdings, Intent } from "./holdings";
import { Entry } from "./ledger";
import { prune, pruneHolders } from "./prune";
import { untilIdle } from "./recover";
import { retained } from "./stamp";

/** With `-target` no permit may ever come, and each teardown would wait for it. Without one, more is kept. */
const BRIEF_WAIT_MS = 5_000;

/** `leave`: runs before a deploy uninstalls releases. */
export async function leave(holdings: Holdings): Promise<void> {
  const entries = holdings.ledger.entries.filter((entry) => !holdings.isInCode(entry));
  if (entries.length > 0) await pruneHolders(holdings);
  await outliveLeaving(holdings, entries, "deploy");
  await letGo(holdings, entries, "deploy");
}

/** On destroy. With `-target` they may not be going at all, unless `certain`, and `letGo` then keeps their pods. */
export async function beforeOperatorsGo(
  holdings: Holdings,
  releases: ReleaseInput[],
  { certain, ...destroying }: Destroying & { certain?: boolean },
): Promise<void> {
  if (releases.length === 0) return;
  const mode = await destroyMode(holdings);
  if (certain || mode === "destroy") await outliveLeaving(holdings, releases, mode, destroying);
}

export async function beforeStageGoes(holdings: Holdings, stage: string): Promise<void> {
  const entries = holdings.ledger.entries.filter((entry) => entry.stage === stage);
  if (entries.length === 0) return;
  await letGo(holdings, entries, await destroyMode(holdings));
}

async function destroyMode({ session }: Holdings): Promise<Intent["mode"]> {
  return (await session.marker.isWholeDestroy(BRIEF_WAIT_MS)) ? "destroy" : "partial";
}

/** Whether a release outlasts its resource, as another construct or stack has it now, or as it was adopted. */
async function movesOn(holdings: Holdings, history: History, mode: Intent["mode"]): Promise<boolean> {
  const { ledger, own } = holdings;
  const heir = holdings.heirOf(history);
  const isTaken = (await history.lastStamp())?.stackId !== ledger.stackId;
  return isTaken || !!ledger.entryOf(history)?.adopted || (!!heir && (mode === "deploy" || !own.includes(heir)));
}

/** Holds back those of the releases whose pods are about to go. */
async function outliveLeaving(
  holdings: Holdings,
  releases: ReleaseInput[],
  mode: Intent["mode"],
  destroying?: Destroying,
): Promise<void> {
  const { session, ledger } = holdings;
  const isPlain = (release: ReleaseInput): boolean => !ledger.entryOf(release);
  const going = new Set<History>();
  await inParallel(releases, async (release) => {
    const history = await holdings.history(release);
    if (history && (isPlain(history) || !(await movesOn(holdings, history, mode)))) going.add(history);
  });
  const operators = await session.waiter.retry("the releases' pods", () => operatorsIn(session, [...going]));
  if (operators.length === 0) return;
  const leaving = (history: History): boolean => going.has(history) || (mode === "destroy" && !isPlain(history));
  await outlive(holdings, operators, { mode, leaving }, destroying);
}

/**
 * On destroy, sees to what the uninstalls so far have left. All stages after `stage` have gone.
 * Returns what stays.
 */
export async function pruneUninstalled(holdings: Holdings, stage?: string, wait: boolean = true): Promise<Item[]> {
  const { ledger, session } = holdings;
  if (ledger.namespaces.length === 0) return [];
  const whole = await session.marker.isWholeDestroy(BRIEF_WAIT_MS);
  const isPast = (entry: Entry): boolean =>
    stage !== undefined && RELEASE_STAGES.indexOf(entry.stage) > RELEASE_STAGES.indexOf(stage);
  await settleRecords(holdings, ledger.entries.filter(isPast), () => whole);
  return prune(holdings, { mode: whole ? "destroy" : "deploy", wait });
}

/** Puts parked releases back, and ends those that Terraform lost track of during their first install. */
export async function settleRecords(
  holdings: Holdings,
  entries: Entry[],
  isUnwanted: (entry: Entry) => boolean,
): Promise<void> {
  await inParallel(entries, async (entry) => {
    const history = await holdings.history(entry);
    if (!history) return;
    const heir = holdings.heirOf(entry);
    const isOnlyOurs =
      history.latest.stamp?.stackId === holdings.ledger.stackId && (!heir || holdings.own.includes(heir));
    if (!(entry.fresh && isOnlyOurs && isUnwanted(entry))) return history.unpark();
    await untilIdle(holdings, history);
    log(`Removing the release ${history}, whose first deploy never finished.`);
    await history.remove();
  });
  holdings.forgetHistories();
}

/** Takes the keep policy off the objects that the gate lets go, so that Helm deletes them in its usual order. */
async function letGo(holdings: Holdings, entries: Entry[], mode: Intent["mode"]): Promise<void> {
  const { session, ledger, own } = holdings;
  if (entries.length === 0) return;
  await ledger.unsettle(entries.map(({ stage }) => stage));
  const leaving: History[] = [];
  await inParallel(entries, async (entry) => {
    const history = await holdings.history(entry);
    if (!history) return;
    if (!(await movesOn(holdings, history, mode))) return void leaving.push(history);
    if (session.preview) return;
    const heir = holdings.heirOf(history);
    // An heir that cannot take over a release installs it anew, and takes over its objects.
    const reinstalls =
      heir &&
      !(heir.upgrades === "anywhere" || (heir.upgrades && own.includes(heir))) &&
      history.latest.stamp?.stackId === ledger.stackId;
    await (reinstalls ? history.latest.save({ hooks: history.latest.withoutDeleteHooks }) : history.park());
  });

  const gate = (await holdings.gates({ mode, leaving: (history) => leaving.includes(history) }))();
  const successors = mode === "deploy" ? await holdings.unrendered() : [];
  // These run on without their releases, until a later step knows whether they may go.
  const needed =
    mode === "destroy"
      ? []
      : await stillNeeded(
          holdings,
          await session.waiter.retry("the releases' pods", () => operatorsIn(session, leaving)),
        );
  for (const history of leaving) {
    if (needed.some((operator) => isSameRelease(operator, history))) {
      await history.latest.save({ hooks: history.latest.withoutDeleteHooks });
      continue;
    }
    const docs = [...history.latest.docs];
    // Delete hooks often remove data, which a chart that is only being renamed still needs.
    let livesOn = successors.some(({ chart }) => chart && chart === history.latest.stamp?.chart);
    await inParallel([...docs.entries()], async ([index, doc]) => {
      const { item } =
        (await session.waiter.retry(`${doc.kind} ${doc.metadata.name}`, () => holdings.live(doc, history.namespace))) ??
        {};
      if (!item) return;
      livesOn ||= holdings.declarersOf(item).some((release) => mode === "deploy" || !own.includes(release));
      // These go later, once all that is in them or uses them has gone.
      if (DATA_KINDS.includes(kindOf(item))) return;
      const verdict = await session.waiter.retry(nameOf(item), () => gate.judge(item));
      const retention = (doc.metadata.annotations?.[RETENTION] ?? "soft") as Retention;
      docs[index] = marked(doc, verdict.action === "delete" ? { [HELM_POLICY]: undefined } : retained(retention));
      if (verdict.action !== "delete") return;
      await stopAggregating(session, doc, item);
      for (const one of [item, ...verdict.along]) {
        session.preview?.record(
          "delete",
          one,
          one === item ? `it belongs to the release ${history}` : `it goes with ${nameOf(item)}`,
        );
      }
    });
    if (session.preview) await history.remove();
    else await history.latest.save({ docs, hooks: livesOn ? history.latest.withoutDeleteHooks : undefined });
  }
}
