/** Deletes the objects that the stack's releases installed and no longer hold. */
import type { ReleaseInput } from "../../protocol/input";
import { DATA_KINDS, STACK_LABEL } from "../../protocol/release-input";
import { inParallel, insist } from "../cluster/calls";
import {
  deleteCommand,
  groupOf,
  isCustomGroup,
  isNamedBy,
  Item,
  keyOf,
  kindOf,
  nameOf,
  pathOfItem,
} from "../cluster/item";
import { Remover, Target } from "../cluster/remover";
import { Session } from "../cluster/session";
import { Gate } from "../gate/gate";
import { NAMESPACE } from "../gate/kinds";
import { HELM_POLICY, isKeptByHand, releaseOf, RETENTION, stackOf } from "../gate/marks";
import { isSameRelease, isWorkload, Operator, operatorsOf } from "../operators/operator";
import { outlive, stillNeeded } from "../operators/outlive";
import { log } from "../output";
import { reasonOf, WithConditions } from "../probe/check";
import { Doc, Head, keyOfDoc } from "./documents";
import { History } from "./history";
import { Holdings, Intent } from "./holdings";
import { entryKey } from "./ledger";
import { Rendering } from "./ownership";
import { retained } from "./stamp";

interface PruneOptions extends Intent {
  readonly wait?: boolean;
}

/** What may need a controller or a webhook to let go comes first, and containers come last. */
function phaseOf(item: Item): number {
  const kind = kindOf(item);
  if (DATA_KINDS.includes(kind)) return 2 + DATA_KINDS.indexOf(kind);
  return item.finalizers.length > 0 || isCustom(item) ? 0 : 1;
}

function isCustom({ resource }: Item): boolean {
  return isCustomGroup(groupOf(resource.apiVersion));
}

/** Returns what stays, each with its reason as a note. */
export async function prune(holdings: Holdings, options: PruneOptions): Promise<Item[]> {
  const { session } = holdings;
  const orphans = await session.waiter.retry("the stack's objects", () => findOrphans(holdings, options));
  if (orphans.length === 0) return [];
  const gate = await holdings.gates(options);
  const kept: Item[] = [];
  for (const phase of [...new Set(orphans.map(phaseOf))].sort()) {
    const items = orphans.filter((item) => phaseOf(item) === phase);
    if (options.wait !== false) await outlive(holdings, await operatorsAmong(holdings, items), options);
    kept.push(...(await removeIfPermitted(session, items, gate, options.wait)));
  }
  // So that a destroy does not take a claim that left the code for one of its own.
  await inParallel(kept, async (item) => {
    const hasLeft = options.finished || (await historyOf(holdings, item));
    if (hasLeft && !session.preview) await hold(session, item, "dropped");
  });
  return kept;
}

/** What a removed release has left may hold a port or a host name that its successor needs, so it goes first. */
export async function clearTheWay({ holdings, declared, namespace }: Rendering, docs: Doc[]): Promise<void> {
  if (holdings.ledger.entries.every((entry) => holdings.isInCode(entry))) return;
  const renders = (item: Item): boolean => docs.some((doc) => isNamedBy(keyOfDoc(doc, namespace), item));
  const intent = { mode: "deploy", rendered: declared, renders } as const;
  const orphans = await holdings.session.waiter.retry("the stack's objects", () => findOrphans(holdings, intent));
  const ours = orphans.filter(
    (item) => !DATA_KINDS.includes(kindOf(item)) && stackOf(item) === holdings.ledger.stackId,
  );
  // These run on until `finish` sees whether they have a successor.
  const needed = await stillNeeded(holdings, await operatorsAmong(holdings, ours));
  const inTheWay = ours.filter((item) => !needed.some((operator) => isSameRelease(operator, releaseOf(item))));
  if (inTheWay.length > 0) await removeIfPermitted(holdings.session, inTheWay, await holdings.gates(intent));
}

/**
 * Before a deploy uninstalls a controller: deletes the holders of its finalizers that have left the code as well.
 * Without `find`, any release that leaves may be the controller of any custom object.
 */
export async function pruneHolders(holdings: Holdings, find?: () => Promise<Item[]>): Promise<void> {
  const { session, own, ledger } = holdings;
  const anyOfOurs = async (): Promise<Item[]> => {
    const where = { labelSelector: `${STACK_LABEL}=${ledger.stackId}`, fallbackNamespaces: ledger.namespaces };
    return (await session.survey(where, (item) => isCustom(item) && item.finalizers.length > 0)).items;
  };
  const holders = await session.waiter.retry("the holders of finalizers", find ?? anyOfOurs);
  if (holders.length === 0) return;
  // A manifest's next revision is known. A chart that is unchanged, or yet to be rendered, keeps what it has.
  const leaving = ({ latest: { stamp } }: History): boolean =>
    stamp?.stackId === holdings.ledger.stackId && own.some(({ id, open }) => id === stamp.id && !open);
  await removeIfPermitted(session, holders, await holdings.gates({ mode: "deploy", leaving, certain: !!find }));
}

export async function removeIfPermitted(
  session: Session,
  items: Item[],
  gate: () => Gate,
  wait: boolean = true,
): Promise<Item[]> {
  const remover = new Remover(session, "the library");
  const kept: Item[] = [];
  let remaining = items;
  const look = async (): Promise<Target[]> => {
    const judge = gate();
    const targets: Target[] = [];
    const staying: Item[] = [];
    await inParallel(remaining, async (before) => {
      const found = await session.get<WithConditions>(
        { apiGroup: groupOf(before.resource.apiVersion), kind: before.resource.kind },
        before.namespace,
        before.name,
      );
      if (found?.item.uid !== before.uid) return;
      const { item, object } = found;
      const verdict = item.deleting ? ({ action: "wait" } as const) : await judge.judge(item);
      if (verdict.action === "keep") staying.push({ ...item, note: verdict.reason });
      else targets.push({ ...item, ...verdict, note: whyStuck(item, object) });
    });
    for (const item of staying) session.preview?.record("leave", item, item.note!);
    kept.push(...staying);
    return (remaining = targets);
  };
  if (wait || session.preview) await remover.remove("what the stack's releases installed", look);
  else await remover.act((await session.waiter.retry("the stack's objects", look)).filter(({ deleting }) => !deleting));
  return kept;
}

/** Makes sure that no upgrade deletes it either. */
export async function hold(session: Session, item: Item, retention: "held" | "dropped"): Promise<void> {
  const { [RETENTION]: present, [HELM_POLICY]: policy } = item.annotations;
  if (present === "own" || isKeptByHand(item) || (present === retention && policy === "keep")) return;
  const patch = { metadata: { uid: item.uid, annotations: retained(retention) } };
  await insist(() => session.client.patch(pathOfItem(item), patch));
}

export function reportKept(kept: Item[]): void {
  if (kept.length === 0) return;
  log("These objects stay in the cluster, though no release of this stack holds them:");
  for (const item of kept.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))) {
    log(`- ${nameOf(item)}, because ${item.note}. To delete it: ${deleteCommand(item)}`);
  }
}

export async function findOrphans(holdings: Holdings, { mode }: Intent): Promise<Item[]> {
  const { session, ledger } = holdings;
  const stackIds = mode === "deploy" ? await holdings.stackIds() : [ledger.stackId];
  // Another stack's are only those that it has left for this one's charts to claim.
  const isOurs = (item: Item): boolean =>
    stackOf(item) === ledger.stackId || (!!stackOf(item) && item.annotations[RETENTION] === "dropped");
  const labelSelector = `${STACK_LABEL} in (${stackIds})`;
  const { items } = await session.survey({ labelSelector, fallbackNamespaces: ledger.namespaces }, isOurs);
  // Whoever's release it is in now.
  await inParallel(items, (item) => historyOf(holdings, item));
  const listings = await holdings.listings();
  return items.filter((item) => listings.of(item).length === 0);
}

async function historyOf(holdings: Holdings, item: Item): Promise<History | undefined> {
  const release = releaseOf(item);
  return release && holdings.history(release);
}

/** The releases that Helm has uninstalled, and whose pods still run. */
async function operatorsAmong(holdings: Holdings, orphans: Item[]): Promise<Operator[]> {
  const releases = new Map<string, [ReleaseInput, Head[]]>();
  for (const item of orphans.filter(({ resource }) => isWorkload(resource))) {
    const release = releaseOf(item);
    if (!release || (await holdings.history(release))) continue;
    const [, heads = []] = releases.get(entryKey(release)) ?? [];
    releases.set(entryKey(release), [release, [...heads, { ...item.resource, metadata: item }]]);
  }
  return holdings.session.waiter.retry("the releases' pods", () =>
    operatorsOf(holdings.session, [...releases.values()]),
  );
}

/** A namespace says why it cannot finish. */
function whyStuck(item: Item, { status }: WithConditions): string | undefined {
  const conditions = kindOf(item) === NAMESPACE ? (status?.conditions ?? []) : [];
  return (
    conditions
      .filter((one) => one.status === "True")
      .map(reasonOf)
      .join("; ") || undefined
  );
}
