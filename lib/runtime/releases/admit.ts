/** All that the post-renderer does in the cluster. Apart from a chart's CRDs, it checks everything before it changes anything. */
import { difference, partition } from "es-toolkit/array";
import { groupOf } from "../../protocol/kinds";
import { inParallel } from "../cluster/calls";
import { groupKind } from "../cluster/item";
import { ApiError } from "../errors";
import { isHarmlessKind, SECRET } from "../gate/kinds";
import { ADOPTED, hasKeepMark, HELM_POLICY, RETENTION } from "../gate/marks";
import { crdCheck } from "../probe/object";
import { isHelm4, takeOver, yieldFields } from "./apply";
import { awaitKinds } from "./await-kinds";
import { chartFilesOf } from "./chart-files";
import { clearTheWay } from "./conflicts";
import { upgradeCrds } from "./crds";
import { startDisarming } from "./disarm";
import { Doc, keyOfDoc, marked } from "./documents";
import { judgeDropped } from "./dropped";
import { examine, isChanged, Planned, recreate } from "./examine";
import { refuseHookLoss } from "./hooks";
import { createNamespace } from "./namespace";
import { Rendering } from "./ownership";
import { rejection } from "./preflight";
import { keepWish, markForGood } from "./protect";
import { followDefinitions } from "./recover";
import { noteRendered, RunFile } from "./run-file";

/** Returns the documents for Helm to apply: the release's own, and those that `judgeDropped` adds. */
export async function admit(
  rendering: Rendering,
  docs: Doc[],
  manifest: string,
  run: RunFile,
  adopted: boolean,
): Promise<Record<"admitted" | "carried", Doc[]>> {
  const { stack, declared, history, namespace } = rendering;
  const { fingerprint, path } = declared;
  const keys = docs.map((doc) => keyOfDoc(doc, namespace));
  const stored = new Map(history?.current.docs.map((doc) => [keyOfDoc(doc, namespace), doc]));
  const dropped = difference([...stored.keys()], keys);
  const installs = !history && declared.runsHooks ? { namespace, name: rendering.name } : undefined;
  noteRendered(stack.id, { fingerprint, path, keys, drops: dropped.length > 0, installs });
  if (installs) startDisarming(stack.id, installs);
  const files = declared.chart ? chartFilesOf(declared, manifest) : undefined;
  if (declared.runsHooks) await refuseHookLoss(rendering, docs, files);
  if (declared.upgradeCrds && history) await upgradeCrds(rendering, files);
  const plans = docs.map((doc, at): Planned => ({ doc, before: stored.get(keys[at]) }));
  // Their objects are checked against schemas that this very release replaces.
  const definitions = plans.filter(({ doc }) => doc.kind === "CustomResourceDefinition");
  const definedHere = (doc: Doc): boolean =>
    definitions.some((one) => one.doc.metadata.name.endsWith(`.${groupOf(doc.apiVersion)}`));
  await awaitKinds(
    rendering,
    plans.flatMap(({ doc, before }) => (before?.apiVersion === doc.apiVersion || definedHere(doc) ? [] : doc)),
  );
  await inParallel(plans, (plan) => examine(rendering, plan, adopted, !definedHere(plan.doc)));

  await register(rendering, docs);
  await recreate(
    stack,
    plans.filter((plan) => plan.recreate).map(({ live }) => live!.item),
  );
  // Behind a token, a manifest's CRDs share a release with their objects, whose kinds Helm must find served.
  const early = declared.chart ? [] : definitions.filter((plan) => isChanged(plan) || !plan.live);
  if (plans.some(({ doc }) => definedHere(doc))) await defineFirst(rendering, early);
  // A dry run needs the namespace, and a takeover may need what is in the way.
  const [present, absent] = partition(plans, ({ live }) => !!live);
  await inParallel(absent, (plan) => makeItsOwn(rendering, plan));
  await createNamespace(rendering);
  await clearTheWay(
    rendering,
    plans.flatMap((plan) => (isChanged(plan) || !plan.live ? plan.doc : [])),
    run,
  );
  await inParallel(present, (plan) => makeItsOwn(rendering, plan));
  const changed = definitions.filter((plan) => plan.live && isChanged(plan));
  if (changed.length > 0)
    await followDefinitions(
      stack,
      changed.map(({ doc }) => doc),
    );
  const leaving = dropped.map((key) => stored.get(key)!);
  const carried = await judgeDropped(rendering, leaving, run, adopted && !declared.deleteAdopted);
  if (isHelm4(manifest)) await inParallel(plans, async ({ doc, live }) => live && yieldFields(rendering, doc));
  const admitted = plans.map((plan) =>
    isUndoneByRollback(rendering, plan) ? marked(plan.doc, { [HELM_POLICY]: undefined }) : plan.doc,
  );
  return { admitted, carried };
}

async function defineFirst(rendering: Rendering, definitions: Planned[]): Promise<void> {
  const { client, waiter } = rendering.stack.session;
  await inParallel(definitions, async (plan) => {
    await makeItsOwn(rendering, { ...plan, takeOver: true });
    plan.takeOver = false;
    await waiter.until(crdCheck(client, plan.doc.metadata.name));
  });
}

/** A rollback should delete what the failed upgrade has just created, if that can hold no data. `finish` protects it. */
function isUndoneByRollback({ history }: Rendering, { doc, before, live }: Planned): boolean {
  const isNew = !!history?.wasEverDeployed && !before && !live;
  const isWanted = doc.metadata.annotations?.[RETENTION] === "own" || hasKeepMark(doc.metadata);
  return isNew && !isWanted && groupKind(doc) !== SECRET && isHarmlessKind(groupKind(doc), []);
}

async function register({ stack, declared, history, namespace, name }: Rendering, docs: Doc[]): Promise<void> {
  const { fresh, revision } = stack.record.entryOf({ namespace, name }) ?? {};
  const namespaces = [...new Set(docs.flatMap(({ metadata }) => metadata.namespace || []))];
  const { id, path } = declared;
  await stack.record.start({
    namespace,
    name,
    id,
    path,
    namespaces,
    ...(history ? { fresh, revision } : { fresh: true }),
  });
}

async function makeItsOwn(rendering: Rendering, plan: Planned): Promise<void> {
  const {
    stack: { session },
    declared,
  } = rendering;
  const { live, adopted } = plan;
  if (plan.recreate) return;
  if (live) {
    await keepWish(session, live.item, plan.doc.metadata.annotations);
    const wasAdopted = ADOPTED in live.item.annotations;
    if (declared.deleteAdopted ? wasAdopted : adopted)
      await markForGood(session, live.item, { [ADOPTED]: declared.deleteAdopted ? null : "true" });
  }
  if (!plan.takeOver) return;
  await takeOver(rendering, plan.doc, live?.object).catch((error: unknown) => {
    throw error instanceof ApiError ? rejection(declared, plan.doc, error, "Correct it, and deploy again.") : error;
  });
}
