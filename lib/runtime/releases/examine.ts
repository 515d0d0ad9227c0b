/** Works out what a release's new revision means for each of its objects. A deploy and `diff` both go by it. */
import { isDeepStrictEqual } from "node:util";
import { deleteCommand, describe, Item, kindOf, nameOf } from "../cluster/item";
import { Failure } from "../errors";
import { DEFINITION } from "../gate/kinds";
import { HELM_POLICY, releaseOf, UNLOCKS } from "../gate/marks";
import { isSameRelease } from "../kube/helm";
import { KubeObject } from "../kube/types";
import { Doc, marked } from "./documents";
import { claimObject, Rendering } from "./ownership";
import { checkValid, mayHoldSecrets, needsRecreating, refuseRepeatedNames } from "./preflight";
import { removeIfPermitted } from "./prune";
import { Stack } from "./stack";
import { unlocking } from "./stamp";
import { keepUsedFields } from "./used-fields";

export interface Planned {
  doc: Doc;
  /** As it is in the revision that Helm upgrades from. */
  readonly before?: Doc;
  live?: { item: Item; object: KubeObject };
  adopted?: boolean;
  recreate?: boolean;
  /** Helm by itself would refuse it, or leave it as it is. */
  takeOver?: boolean;
}

/** Completes `plan`, or throws if the object cannot be deployed. It changes nothing. */
export async function examine(
  rendering: Rendering,
  plan: Planned,
  releaseAdopted: boolean,
  hasSchema: boolean,
): Promise<void> {
  const { stack, declared, history, namespace } = rendering;
  const { doc, before } = plan;
  await stack.session.waiter.until(async () => {
    plan.live = await stack.live(doc, namespace);
    if (stack.session.preview && plan.live?.item.deleting) plan.live = undefined;
    return plan.live?.item.deleting && !before ? [{ what: `the old ${describe(plan.live.item)} to go` }] : [];
  });
  const { item } = plan.live ?? {};
  if (item) {
    // A claim that has left the release may still need it.
    const unlocks = unlocking(item.annotations[UNLOCKS], doc.metadata.annotations?.[UNLOCKS]);
    if (unlocks[UNLOCKS] !== doc.metadata.annotations?.[UNLOCKS]) plan.doc = marked(doc, unlocks);
    plan.adopted = (await claimObject(rendering, item)) || releaseAdopted;
    if (kindOf(item) === DEFINITION) plan.doc = await keepUsedFields(stack.session, plan.doc, plan.live!.object);
    const isHere = isSameRelease(rendering, releaseOf(item));
    // After a failed revision, the object may be neither what Helm compares with nor what it is to become.
    const wasHalfDone =
      history?.latest !== history?.current && history?.latest.docs.every(({ text }) => text !== plan.doc.text);
    plan.takeOver = !before || !isHere || wasHalfDone || history?.current.status === "failed";
  } else {
    // Helm keeps its record there, before it creates any object.
    plan.takeOver = doc.kind === "Namespace" && doc.metadata.name === namespace;
  }
  if (!isChanged(plan) && !plan.takeOver) return;
  // Helm can often change such a list, so a token, which is seldom secret, is no reason to refuse.
  if (declared.holdsSecrets && plan.live && before) refuseRepeatedNames(doc, before);
  if (hasSchema && (mayHoldSecrets(declared) || !declared.chart)) await checkValid(rendering, doc);
  plan.recreate =
    !!plan.live && (await needsRecreating(rendering, doc, plan.live.object, plan.takeOver ? undefined : before));
}

export function isChanged({ doc, before }: Planned): boolean {
  const body = (one: Doc): object => marked(one, { [HELM_POLICY]: "keep" }).object;
  return !before || (before.text !== doc.text && !isDeepStrictEqual(body(before), body(doc)));
}

export async function recreate(stack: Stack, items: Item[]): Promise<void> {
  if (items.length === 0) return;
  const [kept] = await removeIfPermitted(stack.session, items, await stack.gates({ mode: "recreate" }));
  if (kept) {
    throw new Failure(
      `${nameOf(kept)} cannot be changed in place, and is not recreated, because ${kept.note}.`,
      `Set the change back, or run: ${deleteCommand(kept)}`,
    );
  }
}
