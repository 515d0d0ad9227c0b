import { hasStatus } from "../errors";
import { log } from "../output";
import { claimTargets } from "./claims";
import type { DrainContext } from "./context";
import type { Target } from "./remover";
import { removeByRule } from "./rules";
import { Storage, Volume } from "./storage";

/** Deletes claims on opt-in, and in either case waits for the volumes of claims that anyone has deleted. */
export async function drainVolumes(drain: DrainContext): Promise<void> {
  for (const rule of drain.rules("volumes")) await removeByRule(drain, "volumes", rule);
  if (drain.input.deleteVolumeClaims)
    await drain.remover.remove("volume claims and their pods", () => claimTargets(drain));
  await drain.remover.remove("volumes", async (): Promise<Target[]> => {
    const storage = await readStorage(drain);
    const volumes = storage?.volumes.filter((volume) => isOurs(drain, volume) && storage.isGoing(volume)) ?? [];
    // A claim that a pod still holds is often the reason why its volume stays, so it is listed too.
    const claimUids = new Set(volumes.map(({ claim }) => claim?.uid));
    const claims = storage?.claims.filter(({ uid }) => claimUids.has(uid)) ?? [];
    return [...claims, ...volumes].map((item) => ({ ...item, action: "wait" }));
  });
}

/** Says which cloud volumes outlive the destroy, by the names that the cloud has for them. */
export async function listRemainingVolumes(drain: DrainContext): Promise<void> {
  const storage = await drain.session.waiter.retry("the list of volumes", () => readStorage(drain));
  if (!storage)
    return log("Volumes were neither waited for nor listed, as this identity may not list PersistentVolumes.");
  const others = new Set(storage.claims.filter((claim) => !drain.scope.covers(claim)).map(({ uid }) => uid));
  const remaining = storage.volumes.filter(
    (volume) =>
      volume.handle && (!drain.scope.named || (isOurs(drain, volume) && !others.has(volume.claim?.uid ?? ""))),
  );
  if (remaining.length === 0) return;
  log("These cloud volumes will remain, and will be billed until you delete them:");
  for (const { handle, name, claim, policy } of remaining) {
    const owner = claim ? `claim ${claim.namespace}/${claim.name}` : "no claim";
    log(`- ${handle} (PersistentVolume ${name}, ${owner}, reclaim policy ${policy})`);
  }
  if (!drain.input.deleteVolumeClaims)
    log("With drain.deleteVolumeClaims, a destroy deletes those whose policy is Delete.");
}

/** A volume belongs where its claim is, or was. Once the claim has gone, its labels can no longer be told. */
function isOurs({ scope }: DrainContext, { claim }: Volume): boolean {
  return claim?.namespace !== undefined && scope.coversNamespace(claim.namespace);
}

/** Undefined for a tenant of a shared cluster who may not see volumes, and has not asked to delete any. */
async function readStorage({ session, scope, input }: DrainContext): Promise<Storage | undefined> {
  try {
    return await Storage.read(session, scope.namespaces);
  } catch (error) {
    if (hasStatus(error, 403) && scope.named && !input.deleteVolumeClaims) return undefined;
    throw error;
  }
}
