import type { GuardInput } from "../../protocol/input";
import { Item, summarize } from "../cluster/item";
import { PartialDestroy } from "../gate/whole-destroy";
import { Session } from "../cluster/session";
import { isSkipped, skipWith } from "../cluster/skip";
import { CLAIMS, Storage, VOLUMES } from "../cluster/storage";
import { log } from "../output";
import { Stack } from "../releases/stack";
import { pruneUninstalled } from "../releases/uninstall";
import { DrainContext } from "./context";
import { runDrain } from "./drain";
import { findHolders } from "./holders";

const STORAGE_KINDS = [CLAIMS.kind, VOLUMES.kind, "VolumeAttachment"];

/** `guard`: keeps a controller installed for as long as something needs it to clean up. */
export async function run(input: GuardInput): Promise<void> {
  const { controller } = input;
  if (isSkipped(`the guard of ${controller}`, input.cluster, controller)) return;
  await holdBack(await Session.open(`The guard of ${controller}`, input), input);
}

export async function holdBack(session: Session, input: GuardInput): Promise<void> {
  const { controller } = input;
  const stack = await Stack.open(session);
  const kept = stack ? await pruneUninstalled(stack) : [];
  const drain = input.drain && new DrainContext(session, input.drain);
  try {
    if (drain) await runDrain(drain);
  } catch (error) {
    if (!(error instanceof PartialDestroy)) throw error;
    log("Nothing is deleted, as only a part of the stack is being destroyed or replaced. The guard only waits.");
  }

  const remedy = [
    `${controller} is still running, as these would be orphaned without it. Delete those that are not being deleted, or`,
    `read its log for the others, and destroy again. To uninstall it all the same, set ${skipWith(controller)}.`,
  ].join("\n");
  let staying: Item[] = [];
  let warned = false;
  await session.untilGone(`the finalizers of ${controller}`, remedy, async () => {
    const holders = await findHolders(session, input.finalizes);
    const stays = await meantToStay(session, holders, kept, drain);
    staying = holders.filter(stays);
    const blocking = holders.filter((item) => !stays(item));
    const { preview } = session;
    if (preview) {
      for (const item of blocking)
        if (!item.deleting)
          preview.record("block", item, `it holds a finalizer of ${controller}, and nothing deletes it`);
      return [];
    }
    const idle = blocking.filter(({ deleting }) => !deleting);
    if (idle.length > 0 && !warned)
      log(`${controller} stays until these are deleted, which has not begun: ${summarize(idle)}`);
    warned ||= idle.length > 0;
    return blocking.map((item) => (item.deleting ? item : { ...item, note: "not being deleted" }));
  });
  if (staying.length > 0) log(`Left on purpose, with a finalizer of ${controller}: ${summarize(staying)}`);
}

/**
 * Data that is kept, and what the drain chose to leave, never lose their finalizers. Another tenant's objects on a
 * shared cluster are not among them: they depend on the controller, so they do hold it back.
 */
async function meantToStay(
  session: Session,
  holders: Item[],
  kept: Item[],
  drain?: DrainContext,
): Promise<(item: Item) => boolean> {
  const storage = holders.some(({ resource }) => resource.kind === VOLUMES.kind)
    ? await Storage.read(session)
    : undefined;
  const volumes = new Map(storage?.volumes.map((volume) => [volume.uid, volume]));
  return ({ uid, resource, namespace, deleting }) => {
    const volume = volumes.get(uid);
    // A deleted volume waits for its claim, so if that stays, the volume does.
    if (storage && volume) return !storage.isGoing(volume);
    if (deleting) return false;
    if (STORAGE_KINDS.includes(resource.kind) || kept.some((item) => item.uid === uid)) return true;
    return !!drain && (drain.left.has(uid) || (!drain.scope.named && drain.scope.excludes(namespace)));
  };
}
