/** AKS deletes the node resource group with the cluster, and with it every disk and share there, whatever its policy. */
import type { TeardownInput } from "../../protocol/input";
import { Session } from "../cluster/session";
import { describeVolume, Storage, Volume } from "../cluster/storage";
import { Failure } from "../errors";
import { History } from "../releases/history";
import { Stack } from "../releases/stack";
import { DrainContext } from "./context";

type Loss = Pick<TeardownInput, "diskLoss" | "nodeResourceGroup">;

export function goesWithCluster({ driver = "", handle = "" }: Volume, { diskLoss, nodeResourceGroup }: Loss): boolean {
  // A disk's handle is its ID. That of a share or a container is `group#account#name`, where no group means the nodes'.
  const group = /\/resourceGroups\/([^/]+)/i.exec(handle)?.[1] ?? /^([^#]*)#/.exec(handle)?.[1];
  if (!diskLoss || !(driver.endsWith(".csi.azure.com") || handle.startsWith("/subscriptions/"))) return false;
  // The first release's state does not say which group that is.
  return !group || !nodeResourceGroup || group.toLowerCase() === nodeResourceGroup.toLowerCase();
}

/** Stops a destroy that would lose a volume which nobody has asked to delete. */
export async function refuseDiskLoss(session: Session, input: TeardownInput, stack: Stack | undefined): Promise<void> {
  if (input.diskLoss !== "refuse") return;
  const storage = await session.waiter.retry("the list of volumes", () => Storage.read(session));
  const isOwn = ({ latest }: History): boolean => latest.stamp?.stackId === stack?.id;
  const gates = [
    (await stack?.gates({ mode: "destroy", leaving: isOwn }))?.(),
    input.drain && new DrainContext(session, input.drain).gate(),
  ];
  const atRisk: Volume[] = [];
  for (const volume of storage.volumes.filter((one) => goesWithCluster(one, input) && !storage.isGoing(one))) {
    const claim = volume.policy === "Delete" && storage.claims.find((one) => one.volume === volume);
    const verdicts = claim
      ? await session.waiter.retry("its claim", () => Promise.all(gates.map((gate) => gate?.judge(claim))))
      : [];
    if (!verdicts.some((verdict) => verdict?.action === "delete")) atRisk.push(volume);
  }
  if (atRisk.length === 0 || !(await session.destroy.isWhole())) return;

  const { preview } = session;
  if (preview)
    return atRisk.forEach((volume) => preview.record("block", volume, "AKS would delete its disk with the cluster"));
  throw new Failure(
    `AKS deletes these volumes together with the cluster, whatever their reclaim policy:\n${atRisk.map((volume) => `- ${describeVolume(volume)}`).join("\n")}`,
    [
      "The destroy has stopped. To keep the data, copy it to a volume of a class from addDiskStorageClass, or snapshot the disks into another resource group.",
      "To lose it, set deleteDisksWithCluster: true on the cluster, and destroy again.",
    ].join("\n"),
  );
}
