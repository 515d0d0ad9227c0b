/** Sets drifted objects back to what was deployed. It deletes nothing. */
import { fieldName } from "../../protocol/patch-input";
import { DATA_KINDS } from "../../protocol/release-input";
import { inParallel, insist } from "../cluster/calls";
import { groupKind } from "../cluster/item";
import { ApiError } from "../errors";
import { log, some } from "../output";
import { mergePatch, valueAt, withValue } from "../patches/fields";
import { crdCheck } from "../probe/object";
import { Doc } from "../releases/documents";
import { History } from "../releases/history";
import { Stack } from "../releases/stack";
import { isInstalled, releasesOf } from "../releases/releases";
import { reapply } from "../releases/reapply";
import { Drift, driftOf, refusalOf } from "./compare";
import { forEachDeployed } from "./deployed";

/** What other objects need in order to be created. */
const FIRST = ["Namespace", "CustomResourceDefinition"];

/** `repair`: has the next deploy run its steps, and repair in them. It prints the stacks' names. */
export function run(): Promise<void> {
  return forEachDeployed(async ({ record }, { stack }) => {
    await record.requestRepair();
    return [stack];
  });
}

/** Undefined if a repair takes care of it. */
export function whyNotRepaired({ doc, live, fields, refusal, patched = [] }: Drift): string | undefined {
  if (refusal) return refusal;
  const kind = groupKind(doc);
  if (!live) return kind === "batch/Job" ? "a repair does not run a Job again" : undefined;
  const changes = (pattern: RegExp): boolean =>
    [...fields, ...patched].some(({ path }) => pattern.test(fieldName(path)));
  const policy = valueAt(live, ["spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"]);
  // A repair passes through the deployed values of patched fields too.
  const isRisky =
    (DATA_KINDS.includes(kind) && changes(/^spec\b/)) ||
    changes(/^(metadata\.ownerReferences|spec\.persistentVolumeClaimRetentionPolicy)/) ||
    (policy === "Delete" && changes(/^spec\.(replicas|ordinals)/));
  return isRisky ? "a repair leaves it, as setting it back could delete data" : undefined;
}

/** Before a deploy's releases, repairs those that it does not change, which others may need. After them, repairs all. */
export async function repairIfRequested(stack: Stack, isLast: boolean): Promise<void> {
  if (!stack.record.wantsRepair) return;
  const releases = await releasesOf(stack, { afterUninstalls: true, attempts: isLast ? {} : undefined });
  const objects = releases
    .filter(isInstalled)
    .filter(({ state }) => state === "current")
    .flatMap(({ history }) => history.latest.docs.map((doc): [History, Doc] => [history, doc]));
  for (const first of [true, false]) {
    const phase = objects.filter(([, { kind }]) => FIRST.includes(kind) === first);
    await inParallel(phase, ([history, doc]) => repair(stack, history, doc, isLast));
  }
}

async function repair({ session }: Stack, release: History, deployed: Doc, isLast: boolean): Promise<void> {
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
  log(live ? `Repaired ${some(fields.map(({ path }) => fieldName(path)))} of ${name}.` : `Created ${name} again.`);
}
