/** Deletes the objects that the stack's releases installed and no longer hold. */
import { filterAsync, sortBy } from "es-toolkit/array";
import type { ReleaseInput } from "../../protocol/input";
import { groupOf } from "../../protocol/kinds";
import { DATA_KINDS, STACK_LABEL } from "../../protocol/release-input";
import { CONCURRENCY, inParallel } from "../cluster/calls";
import { deleteCommand, isCustomGroup, Item, keyOf, kindOf, nameOf } from "../cluster/item";
import { Remover, Target } from "../cluster/remover";
import { Session } from "../cluster/session";
import { Gate } from "../gate/gate";
import { CLAIM, DEFINITION, NAMESPACE, SECRET, VOLUME } from "../gate/kinds";
import { HELM_POLICY, releaseOf, RETENTION, stackOf } from "../gate/marks";
import { isSameRelease, labelOf } from "../kube/helm";
import { isWorkload, Operator, operatorsOf } from "../operators/operator";
import { outlive, stillNeeded } from "../operators/outlive";
import { log } from "../output";
import { reasonOf, WithConditions } from "../probe/check";
import { Head } from "./documents";
import { History } from "./history";
import { annotate, keepWish } from "./protect";
import { Intent, Progress, Stack } from "./stack";

interface PruneOptions extends Intent {
  readonly wait?: boolean;
}

/** A Secret waits for the claims that it may unlock, and containers for all else. */
const LATE = [CLAIM, VOLUME, SECRET, DEFINITION, NAMESPACE];

/** What may need a controller or a webhook to let go comes first. */
function phaseOf(item: Item): number {
  const late = LATE.indexOf(kindOf(item));
  return late >= 0 ? 2 + late : item.finalizers.length > 0 || isCustom(item) ? 0 : 1;
}

function isCustom({ resource }: Item): boolean {
  return isCustomGroup(groupOf(resource.apiVersion));
}

/** `objects` are the stack's. Returns those that stay with no release, each with its reason as a note. */
export async function prune(stack: Stack, objects: Item[], options: PruneOptions): Promise<Item[]> {
  const { session } = stack;
  const orphans = (await findOrphans(stack, objects)).filter(
    (item) => options.mode === "destroy" || !stack.isInUse(item),
  );
  if (orphans.length === 0) return [];
  const gate = await stack.gates(options);
  const kept: Item[] = [];
  for (const phase of [...new Set(orphans.map(phaseOf))].sort()) {
    const items = orphans.filter((item) => phaseOf(item) === phase);
    if (options.wait !== false) await outlive(stack, await operatorsAmong(stack, items), options);
    kept.push(...(await removeIfPermitted(session, items, gate, options.wait)));
  }
  // So that a destroy does not take a claim that left the code for one of its own.
  await inParallel(kept, async (item) => {
    const release = releaseOf(item);
    const hasLeft = options.finished || (release && (await stack.history(release)));
    if (hasLeft) await holdDropped(session, item);
  });
  return kept;
}

/** For a post-renderer. What `isInTheWay` picks goes even while a chart is yet to be rendered. Returns whether anything went. */
export async function pruneEarly(
  stack: Stack,
  progress: Progress,
  isInTheWay?: (item: Item) => Promise<boolean>,
): Promise<boolean> {
  const orphans = await findOrphans(stack, await stack.objects());
  const ours = orphans.filter((item) => !DATA_KINDS.includes(kindOf(item)) && stackOf(item) === stack.id);
  // These run on until `finish` sees whether they have a successor.
  const needed = await stillNeeded(stack, await operatorsAmong(stack, ours));
  const free = ours.filter((item) => !needed.some((operator) => isSameRelease(operator, releaseOf(item))));
  const inTheWay = isInTheWay ? await filterAsync(free, isInTheWay, { concurrency: CONCURRENCY }) : free;
  if (inTheWay.length === 0) return false;
  const gate = await stack.gates({ mode: "deploy", progress, certain: !!isInTheWay });
  return (await removeIfPermitted(stack.session, inTheWay, gate)).length < inTheWay.length;
}

/**
 * Before a deploy uninstalls a controller: deletes the holders of its finalizers that have left the code as well.
 * Without `find`, any release that leaves may be the controller of any custom object.
 */
export async function pruneHolders(stack: Stack, find?: () => Promise<Item[]>): Promise<void> {
  const { session, own } = stack;
  const anyOfOurs = async (): Promise<Item[]> => {
    const where = { labelSelector: `${STACK_LABEL}=${stack.id}`, fallbackNamespaces: stack.namespaces };
    return (await session.survey(where, (item) => isCustom(item) && item.finalizers.length > 0)).items;
  };
  const holders = await session.waiter.retry("the holders of finalizers", find ?? anyOfOurs);
  if (holders.length === 0) return;
  // A manifest's next revision is known. A chart that is unchanged, or yet to be rendered, keeps what it has.
  const leaving = ({ latest: { stamp } }: History): boolean =>
    stamp?.stackId === stack.id && own.some(({ id, open }) => id === stamp.id && !open);
  await removeIfPermitted(session, holders, await stack.gates({ mode: "deploy", leaving, certain: !!find }));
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

/** Notes that it has left its release, and makes sure that no upgrade deletes it. */
export async function holdDropped(session: Session, item: Item): Promise<void> {
  const { [RETENTION]: retention, [HELM_POLICY]: policy } = item.annotations;
  if (policy === "keep" && (retention === "own" || retention === "dropped")) return;
  await keepWish(session, item);
  const annotations = { [HELM_POLICY]: "keep", [RETENTION]: retention === "own" ? retention : "dropped" };
  await annotate(session, item, annotations);
}

export function reportKept(kept: Item[]): void {
  if (kept.length === 0) return;
  log("These objects stay in the cluster, though no release of this stack holds them:");
  for (const item of sortBy(kept, [keyOf])) {
    log(`- ${nameOf(item)}, because ${item.note}. To delete it: ${deleteCommand(item)}`);
  }
}

/** Those that no release lists, or lives in. */
export async function findOrphans(stack: Stack, objects: Item[]): Promise<Item[]> {
  const installed = await stack.installed();
  const listings = await stack.listings(installed);
  const isHome = (item: Item): boolean =>
    kindOf(item) === NAMESPACE && installed.some(({ namespace }) => namespace === item.name);
  return objects.filter((item) => listings.of(item).length === 0 && !isHome(item));
}

/** The releases that Helm has uninstalled, and whose pods still run. */
async function operatorsAmong(stack: Stack, orphans: Item[]): Promise<Operator[]> {
  const releases = new Map<string, [ReleaseInput, Head[]]>();
  for (const item of orphans.filter(({ resource }) => isWorkload(resource))) {
    const release = releaseOf(item);
    if (!release || (await stack.history(release))) continue;
    const [, heads = []] = releases.get(labelOf(release)) ?? [];
    releases.set(labelOf(release), [release, [...heads, { ...item.resource, metadata: item }]]);
  }
  return stack.session.waiter.retry("the releases' pods", () => operatorsOf(stack.session, [...releases.values()]));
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
