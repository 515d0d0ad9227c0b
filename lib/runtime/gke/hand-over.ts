import type { PoolHandOverInput, PoolsDeclared } from "../../protocol/gke-input";
import { Session } from "../cluster/session";
import { isSkipped, skipWith } from "../cluster/skip";
import { jsonFromEnv } from "../input";
import { log } from "../output";
import { nodesCheck } from "../probe/nodes";

/** `gke-hand-over`: lets a replaced pool go once its successor's nodes are Ready, or when the whole stack is going. */
export async function run(input: PoolHandOverInput): Promise<void> {
  const { pools = [] } = jsonFromEnv<PoolsDeclared>("KUBE_LIFECYCLE_DECLARED") ?? {};
  const successor = pools.find(({ id, name }) => id === input.id && name !== input.name);
  if (!successor || isSkipped(`the hand-over of ${input.name}`, input.cluster)) return;

  const session = await Session.open(`The hand-over of the pool ${input.name}`, input);
  const readyIn = (group: string, minimum: number): ReturnType<typeof nodesCheck> =>
    nodesCheck(session.client, { type: "nodes", group, minimum, labels: { "cloud.google.com/gke-nodepool": group } });
  const remedy =
    `The nodes of ${input.name} are untouched. If ${successor.name} was never created, this deploy also changes the ` +
    "cluster or its plugins, which Terraform does only after the old pool has gone: deploy the two changes one by one. " +
    `To delete the old pool all the same, set ${skipWith(input.cluster)}.`;
  await session.waiter.until(async () => {
    await session.marker.verify();
    // A pool with no Ready node is no loss, and a successor that failed must be free to go.
    if ((await session.marker.isWholeDestroy(0)) || (await readyIn(input.name, 1)()).length > 0) return [];
    return (await readyIn(successor.name, successor.minimum)()).map((pending) => ({ ...pending, remedy }));
  });
  log(`The pool ${input.name} may go`);
}
