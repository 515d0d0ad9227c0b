/** What becomes of the objects that an upgrade drops. Helm deletes one only if the live object lacks the keep policy. */
import { DATA_KINDS } from "../../protocol/release-input";
import { inParallel, insist } from "../cluster/calls";
import { Item, kindOf, pathOfItem } from "../cluster/item";
import { ADOPTED, HELM_POLICY, releaseOf, stackOf, UNLOCKS } from "../gate/marks";
import { isSameRelease } from "../kube/helm";
import { Doc } from "./documents";
import { ByKey } from "./inventory";
import { Rendering } from "./ownership";
import { markForGood, markObject } from "./protect";
import { holdDropped } from "./prune";
import { readRendered, RunFile } from "./run-file";
import { Progress, Stack } from "./stack";
import { marksForDocs } from "./stamp";

export async function progressOf(stack: Stack, run: RunFile): Promise<Progress> {
  const before = run.unrendered ?? (await stack.unrendered()).map(({ fingerprint }) => fingerprint);
  const since = readRendered(stack.id);
  const rendered = new ByKey<string>();
  for (const { keys, path } of since) for (const key of keys) rendered.add(key, path);
  const due = new Set(before);
  const unrendered = stack.inventory.releases.filter(
    ({ fingerprint, many }) => due.has(fingerprint) && (many || !since.some((one) => one.fingerprint === fingerprint)),
  );
  return { rendered, unrendered };
}

/** Lifts the policy from those that the gate lets go. They must go before Helm waits, as they may hold a port or a disk. */
export async function judgeDropped(rendering: Rendering, docs: Doc[], run: RunFile, adopted: boolean): Promise<void> {
  const { stack, history, namespace, stamp } = rendering;
  const { session } = stack;
  if (docs.length === 0) return;
  const marksFor = marksForDocs(history!.current.docs, namespace, stamp);
  const items: Item[] = [];
  await inParallel(docs, async (doc) => {
    const read = async (): Promise<Item | undefined> => (await stack.live(doc, namespace))?.item;
    const item = await read();
    if (!item) return;
    const isHere = isSameRelease(rendering, releaseOf(item));
    // As after an adoption, or an upgrade by hand.
    const marks = marksFor(doc);
    const lacksMarks = isHere && (!stackOf(item) || (UNLOCKS in marks.annotations && !(UNLOCKS in item.annotations)));
    if (adopted && isHere) await markForGood(session, item, { [ADOPTED]: "true" });
    if (lacksMarks) await markObject(session, item, marks);
    items.push(...[adopted || lacksMarks ? await read() : item].filter((one) => one !== undefined));
  });

  await stack.load(items.flatMap((item) => releaseOf(item) ?? []));
  const progress = await progressOf(stack, run);
  const gate = (await stack.gates({ mode: "deploy", leaving: (one) => isSameRelease(one, rendering), progress }))();
  await inParallel(items, async (item) => {
    const isHere = isSameRelease(rendering, releaseOf(item));
    const mayGo = isHere && !DATA_KINDS.includes(kindOf(item)) && (await gate.judge(item)).action === "delete";
    const setPolicy = (policy: string | null): Promise<unknown> =>
      insist(() =>
        session.client.patch(pathOfItem(item), { metadata: { uid: item.uid, annotations: { [HELM_POLICY]: policy } } }),
      );
    if (mayGo) await setPolicy(null);
    else if (isHere) await holdDropped(session, item);
    else if (item.annotations[HELM_POLICY] !== "keep") await setPolicy("keep");
  });
}
