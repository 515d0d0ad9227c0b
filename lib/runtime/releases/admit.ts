/** All that the post-renderer does in the cluster. Apart from a chart's CRDs, it checks everything before it changes anything. */
import { DATA_KINDS, LEDGER, LedgerEntry, STACK_LABEL } from "../../protocol/release-input";
import { inParallel, insist } from "../cluster/calls";
import { deleteCommand, describe, groupOf, Item, kindOf, nameOf, pathOfItem } from "../cluster/item";
import { Session } from "../cluster/session";
import { ApiError, Failure } from "../errors";
import {
  ADOPTED,
  HELM_NAMESPACE,
  HELM_POLICY,
  HELM_RELEASE,
  isKeptByHand,
  KEEP,
  RETENTION,
  SELF,
  STACK_NAME,
  stackOf,
} from "../gate/marks";
import { KubeObject } from "../kube/types";
import { crdCheck } from "../probe/object";
import { awaitKinds } from "./await-kinds";
import { upgradeCrds } from "./crds";
import { Doc, keyOfDoc, marked } from "./documents";
import { Holdings } from "./holdings";
import { noteLongIntegers } from "./integers";
import { entryKey } from "./ledger";
import { claimObject, claimRelease, Rendering, takeOver } from "./ownership";
import { checkValid, needsRecreating, rejection } from "./preflight";
import { clearTheWay, hold, removeIfPermitted } from "./prune";
import { followDefinitions } from "./recover";
import { retained } from "./stamp";

interface Planned {
  doc: Doc;
  /** As it is in the revision that Helm upgrades from. */
  readonly before?: Doc;
  live?: { item: Item; object: KubeObject };
  adopted?: boolean;
  recreate?: boolean;
  /** Helm by itself would refuse it, or leave it as it is. */
  takeOver?: boolean;
}

/** Returns the documents for Helm to apply. */
export async function admit(rendering: Rendering, docs: Doc[], manifest: string): Promise<Doc[]> {
  const { holdings, declared, history, namespace } = rendering;
  const adopted = await claimRelease(rendering);
  if (declared.upgradeCrds && history) await upgradeCrds(rendering, manifest);
  const stored = new Map(history?.current.docs.map((doc) => [keyOfDoc(doc, namespace), doc]));
  const plans = docs.map((doc): Planned => ({ doc, before: stored.get(keyOfDoc(doc, namespace)) }));
  // Their objects are checked against schemas that this very release replaces.
  const definitions = plans.filter(({ doc }) => doc.kind === "CustomResourceDefinition");
  const definedHere = (doc: Doc): boolean =>
    definitions.some((one) => one.doc.metadata.name.endsWith(`.${groupOf(doc.apiVersion)}`));
  await awaitKinds(
    rendering,
    plans.flatMap(({ doc, before }) => (before?.apiVersion === doc.apiVersion || definedHere(doc) ? [] : doc)),
  );
  await inParallel(plans, (plan) => examine(rendering, plan, adopted, !definedHere(plan.doc)));

  await register(rendering, docs, adopted);
  await noteLongIntegers(
    rendering,
    plans.filter((plan) => plan.live && isChanged(plan)).map(({ doc }) => doc),
  );
  await clearTheWay(rendering, docs);
  await recreate(
    holdings,
    plans.filter((plan) => plan.recreate).map(({ live }) => live!.item),
  );
  // Behind a token, a manifest's CRDs share a release with their objects, whose kinds Helm must find served.
  const early = declared.chart ? [] : definitions.filter((plan) => isChanged(plan) || !plan.live);
  if (plans.some(({ doc }) => definedHere(doc))) await defineFirst(rendering, early);
  await inParallel(plans, (plan) => handOver(rendering, plan));
  const changed = definitions.filter((plan) => plan.live && isChanged(plan));
  if (changed.length > 0)
    await followDefinitions(
      holdings,
      changed.map(({ doc }) => doc),
    );
  for (const doc of docs) stored.delete(keyOfDoc(doc, namespace));
  await holdDropped(rendering, [...stored.values()], adopted && !declared.deleteAdopted);
  return plans.map(({ doc }) => doc);
}

async function examine(
  rendering: Rendering,
  plan: Planned,
  releaseAdopted: boolean,
  hasSchema: boolean,
): Promise<void> {
  const { holdings, declared, history, namespace, name } = rendering;
  const { doc, before } = plan;
  await holdings.session.waiter.until(async () => {
    plan.live = await holdings.live(doc, namespace);
    return plan.live?.item.deleting && !before ? [{ what: `the old ${describe(plan.live.item)} to go` }] : [];
  });
  const { item } = plan.live ?? {};
  if (item) {
    plan.adopted = (await claimObject(rendering, item)) || releaseAdopted;
    const isHere = item.annotations[HELM_RELEASE] === name && item.annotations[HELM_NAMESPACE] === namespace;
    // After a failed revision, the object may be neither what Helm compares with nor what it is to become.
    const wasHalfDone =
      history?.latest !== history?.current && history?.latest.docs.every(({ text }) => text !== doc.text);
    plan.takeOver = !before || !isHere || wasHalfDone || history?.current.status === "failed";
  } else {
    // Helm keeps its record there, before it creates any object.
    plan.takeOver = doc.kind === "Namespace" && doc.metadata.name === namespace;
  }
  if (!isChanged(plan) && !plan.takeOver) return;
  if (hasSchema && (declared.holdsSecrets || !declared.chart)) await checkValid(rendering, doc);
  plan.recreate =
    !!plan.live && (await needsRecreating(rendering, doc, plan.live.object, plan.takeOver ? undefined : before));
}

async function defineFirst(rendering: Rendering, definitions: Planned[]): Promise<void> {
  const { client, waiter } = rendering.holdings.session;
  await inParallel(definitions, async (plan) => {
    await handOver(rendering, { ...plan, takeOver: true });
    plan.takeOver = false;
    await waiter.until(crdCheck(client, plan.doc.metadata.name));
  });
}

function isChanged({ doc, before }: Planned): boolean {
  const body = (one: Doc): string => marked(one, retained("soft")).text.trim();
  return !before || (before.text !== doc.text && body(before) !== body(doc));
}

async function register(
  { holdings, declared, history, namespace, name }: Rendering,
  docs: Doc[],
  adopted: boolean,
): Promise<void> {
  const earlier = [holdings.ledger, ...(history ? await holdings.siblings() : [])]
    .map((ledger) => ledger.entryOf({ namespace, name }))
    .find(Boolean);
  const entry: LedgerEntry = {
    id: declared.id,
    stage: declared.stage,
    path: declared.path,
    fresh: !history || earlier?.fresh || undefined,
    adopted: ((adopted || earlier?.adopted) && !declared.deleteAdopted) || undefined,
    version: earlier?.version,
  };
  const namespaces = [namespace, ...docs.flatMap(({ metadata }) => metadata.namespace || [])];
  await holdings.ledger.write({
    ...Object.fromEntries(namespaces.map((one) => [LEDGER.namespace + one, ""])),
    [entryKey({ namespace, name })]: JSON.stringify(entry),
  });
}

async function recreate(holdings: Holdings, items: Item[]): Promise<void> {
  if (items.length === 0) return;
  const [kept] = await removeIfPermitted(holdings.session, items, await holdings.gates({ mode: "recreate" }));
  if (kept) {
    throw new Failure(
      `${nameOf(kept)} cannot be changed in place, and is not recreated, because ${kept.note}.`,
      `Set the change back, or run: ${deleteCommand(kept)}`,
    );
  }
}

async function handOver(rendering: Rendering, plan: Planned): Promise<void> {
  const {
    holdings: { session },
    declared,
  } = rendering;
  const { live, adopted } = plan;
  if (plan.recreate) return;
  if (live) {
    // Outside the manifest, where no upgrade resets them.
    const wasAdopted = ADOPTED in live.item.annotations;
    const annotations = {
      ...((isKeptByHand(live.item) || wasKeptBefore(live.item, plan.doc)) && { [KEEP]: "true" }),
      ...(declared.deleteAdopted ? wasAdopted && { [ADOPTED]: null } : adopted && { [ADOPTED]: "true" }),
    };
    if (Object.keys(annotations).length > 0) await markForGood(session, live.item, annotations);
  }
  if (!plan.takeOver) return;
  // A rollback would delete it, as the revision before does not have it.
  if (plan.doc.metadata.annotations?.[RETENTION] === "soft" && !plan.before)
    plan.doc = marked(plan.doc, retained("held"));
  await takeOver(rendering, plan.doc, live?.object).catch((error: unknown) => {
    throw error instanceof ApiError ? rejection(declared, plan.doc, error, "Correct it, and deploy again.") : error;
  });
}

/** Whether somebody gave it Helm's keep policy before it had a stamp. */
function wasKeptBefore({ annotations }: Item, doc: Doc): boolean {
  return (
    annotations[HELM_POLICY] === "keep" && !annotations[RETENTION] && doc.metadata.annotations?.[RETENTION] !== "own"
  );
}

/** Under a field manager of its own, as a takeover removes what the usual one has set. */
async function markForGood({ client }: Session, item: Item, annotations: object): Promise<void> {
  await insist(() => client.patch(pathOfItem(item), { metadata: { annotations } }, "merge", "kube-lifecycle-marks"));
}

/** Helm's upgrade deletes what leaves the manifest, unless the live object says "keep". */
async function holdDropped(
  { holdings, declared, history, namespace, name }: Rendering,
  docs: Doc[],
  adopted: boolean,
): Promise<void> {
  if (docs.length === 0) return;
  const gate = (await holdings.gates({ mode: "deploy", leaving: (one) => one === history, rendered: declared }))();
  await inParallel(docs, async (doc) => {
    const { item } = (await holdings.live(doc, namespace)) ?? {};
    if (!item) return;
    if (adopted) await markForGood(holdings.session, item, { [ADOPTED]: "true" });
    // It was installed before there were stamps. With them, the last step of the deploy can judge it.
    const isLegacy = !stackOf(item) && !doc.metadata.annotations?.[SELF];
    if (isLegacy) return markLegacy(holdings, item, doc, namespace);
    if (!DATA_KINDS.includes(kindOf(item)) && (await gate.judge(item)).action === "delete") return;
    await hold(holdings.session, item, item.annotations[HELM_RELEASE] === name ? "dropped" : "held");
  });
}

async function markLegacy(
  { session, ledger, inventory }: Holdings,
  item: Item,
  doc: Doc,
  namespace: string,
): Promise<void> {
  const retention = item.annotations[HELM_POLICY] === "keep" ? "own" : "dropped";
  const annotations = { [SELF]: keyOfDoc(doc, namespace), [STACK_NAME]: inventory.stack, ...retained(retention) };
  await insist(() =>
    session.client.patch(pathOfItem(item), { metadata: { annotations, labels: { [STACK_LABEL]: ledger.stackId } } }),
  );
}
