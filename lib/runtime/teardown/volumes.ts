import { TeardownInput } from "../../protocol/input";
import type { Target } from "../cluster/remover";
import { describeVolume, Storage, Volume } from "../cluster/storage";
import { hasStatus } from "../errors";
import { log } from "../output";
import { goesWithCluster } from "./azure-disks";
import { claimTargets } from "./claims";
import type { DrainContext } from "./context";
import { removeByRule } from "./rules";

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
export async function listRemainingVolumes(drain: DrainContext, input: TeardownInput): Promise<void> {
  const storage = await drain.session.waiter.retry("the list of volumes", () => readStorage(drain));
  if (!storage)
    return log("Volumes were neither waited for nor listed, as this identity may not list PersistentVolumes.");
  const others = new Set(storage.claims.filter((claim) => !drain.scope.covers(claim)).map(({ uid }) => uid));
  const remaining = storage.volumes.filter(
    (volume) =>
      volume.handle && (!drain.scope.named || (isOurs(drain, volume) && !others.has(volume.claim?.uid ?? ""))),
  );
  if (remaining.length === 0) return;
  const list = (volumes: Volume[], heading: string, reason: string): void => {
    if (volumes.length > 0) log([heading, ...volumes.map((volume) => `- ${describeVolume(volume)}`)].join("\n"));
    for (const volume of volumes) drain.session.preview?.record("leave", volume, `${volume.handle} ${reason}`);
  };
  const lost = remaining.filter((volume) => goesWithCluster(volume, input));
  list(lost, "Azure deletes these volumes together with the cluster:", "is deleted by Azure together with the cluster");
  list(
    remaining.filter((volume) => !lost.includes(volume)),
    "These cloud volumes will remain, and will be billed until you delete them:",
    "remains in the cloud, and is billed",
  );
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
