/** Sets drifted objects back to what was deployed. It deletes nothing. */
import { randomUUID } from "node:crypto";
import { fieldName, PATCH_KEY } from "../../protocol/patch-input";
import { DATA_KINDS, RELEASE_STAGES } from "../../protocol/release-input";
import { REPAIR } from "../../protocol/status";
import { inParallel, insist } from "../cluster/calls";
import { groupKind } from "../cluster/item";
import { ApiError } from "../errors";
import { log, some } from "../output";
import { mergePatch, valueAt, withValue } from "../patches/fields";
import { crdCheck } from "../probe/object";
import { Doc } from "../releases/documents";
import { History } from "../releases/history";
import { Holdings } from "../releases/holdings";
import { UNFINISHED } from "../releases/ledger";
import { reapply } from "../releases/reapply";
import { Drift, driftOf, refusalOf } from "./compare";
import { forEachDeployed } from "./deployed";

/** What other objects need in order to be created. */
const FIRST = ["Namespace", "CustomResourceDefinition"];

/** `repair`: has the next deploy run its steps, and repair in them. It prints the stacks' names. */
export function run(): Promise<void> {
  return forEachDeployed(async ({ ledger }, { stack }) => {
    const patches = Object.keys(ledger.data).filter((key) => key.startsWith(PATCH_KEY));
    await ledger.unsettle(RELEASE_STAGES);
    await ledger.write({
      [REPAIR.requested]: randomUUID(),
      ...Object.fromEntries(patches.map((key) => [key, UNFINISHED])),
    });
    return [stack];
  });
}

/** Undefined if a repair takes care of it. */
export function whyNotRepaired({ doc, live, fields, refusal, patched = [] }: Drift): string | undefined {
  if (refusal) return refusal;
  const kind = groupKind(doc);
  if (!live) return kind === "batch/Job" ? "a repair does not run a Job again" : undefined;
  const changes = (pattern: RegExp): boolean =>
    [...fields.map(({ field }) => field), ...patched.map(({ path }) => fieldName(path))].some((field) =>
      pattern.test(field),
    );
  const policy = valueAt(live, ["spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"]);
  // A repair passes through the deployed values of patched fields too.
  const isRisky =
    (DATA_KINDS.includes(kind) && changes(/^spec\b/)) ||
    changes(/^(metadata\.ownerReferences|spec\.persistentVolumeClaimRetentionPolicy)/) ||
    (policy === "Delete" && changes(/^spec\.(replicas|ordinals)/));
  return isRisky ? "a repair leaves it, as setting it back could delete data" : undefined;
}

/**
 * Before a stage's releases, repairs those that this deploy does not change, which later stages may need. With no stage,
 * repairs all and ends the request.
 */
export async function repairIfRequested(holdings: Holdings, stage?: string): Promise<void> {
  const { ledger, own } = holdings;
  const request = ledger.data[REPAIR.requested];
  if (request === ledger.data[REPAIR.done]) return;
  holdings.forgetHistories();
  const objects: [History, Doc][] = [];
  for (const entry of ledger.entries.filter((one) => !stage || one.stage === stage)) {
    const history = await holdings.history(entry);
    const declared = own.find(({ id }) => id === entry.id);
    if (!declared || history?.latest.status !== "deployed" || history.latest.stamp?.stackId !== ledger.stackId)
      continue;
    if (stage && declared.fingerprint !== history.latest.stamp.fingerprint) continue;
    objects.push(...history.latest.docs.map((doc): [History, Doc] => [history, doc]));
  }
  for (const first of [true, false]) {
    const phase = objects.filter(([, { kind }]) => FIRST.includes(kind) === first);
    await inParallel(phase, ([history, doc]) => repair(holdings, history, doc, !stage));
  }
  if (!stage) await ledger.write({ [REPAIR.done]: request ?? null });
}

async function repair({ session }: Holdings, release: History, deployed: Doc, isLast: boolean): Promise<void> {
  const drift = await driftOf(session, release, deployed);
  if (!drift) return;
  const { doc, path, namespace, live, fields, patched = [] } = drift;
  const name = `${doc.kind} ${namespace ? `${namespace}/` : ""}${doc.metadata.name}`;
  const leave = (why: string): void => void (isLast && log(`WARNING: ${name} is not repaired: ${why}.`));
  const why = whyNotRepaired(drift);
  if (why || !path) return leave(why ?? "its kind is not served");
  try {
    const repaired = await reapply(session, { path, doc, release, live });
    const wanted = patched.reduce<unknown>((all, field) => withValue(all, field.path, field.value), repaired);
    if (patched.length > 0) await insist(() => session.client.patch(path, mergePatch(repaired, wanted)));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return leave(refusalOf(error));
  }
  if (doc.kind === "CustomResourceDefinition") await session.waiter.until(crdCheck(session.client, doc.metadata.name));
  log(live ? `Repaired ${some(fields.map(({ field }) => field))} of ${name}.` : `Created ${name} again.`);
}
