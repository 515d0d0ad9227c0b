import type { PoolHandOverInput, PoolsDeclared } from "../../protocol/gke-input";
import { Session } from "../cluster/session";
import { isSkipped, skipWith } from "../cluster/skip";
import { Failure } from "../errors";
import { jsonFromEnv } from "../input";
import { log } from "../output";
import { nodesCheck } from "../probe/nodes";

/** `gke-hand-over`: lets a replaced pool go once its successor's nodes are Ready, or when the whole stack is going. */
export async function run(input: PoolHandOverInput): Promise<void> {
  const { pools = [] } = jsonFromEnv<PoolsDeclared>("KUBE_LIFECYCLE_DECLARED") ?? {};
  const successor = pools.find(({ id }) => id === input.id);
  if (!successor || isSkipped(`the hand-over of ${input.name}`, input.cluster)) return;

  const { client, destroy, waiter } = await Session.open(`The hand-over of the pool ${input.name}`, input);
  const readyIn = (group: string, minimum: number): ReturnType<typeof nodesCheck> =>
    nodesCheck(client, { type: "nodes", group, minimum, labels: { "cloud.google.com/gke-nodepool": group } });
  // A pool with no Ready node is no loss, and a successor that failed must be free to go.
  const isFree = async (): Promise<boolean> => destroy.isKnownWhole || (await readyIn(input.name, 1)()).length > 0;
  const override = `To delete the old pool all the same, set ${skipWith(input.cluster)}.`;

  const { key, name, minimum } = successor;
  if (key === input.key || name === undefined) {
    if ((await waiter.retry(`the nodes of ${input.name}`, isFree)) || (await destroy.isWhole())) return;
    throw new Failure(
      `Terraform is about to delete the pool ${input.name} with no successor beside it. Its nodes are untouched.`,
      "Give it successorFirst: true, or a new `name` if it has that already, and deploy again. The new pool then " +
        `comes first.\n${override}`,
    );
  }

  const remedy =
    `The nodes of ${input.name} are untouched. If ${name} was never created, this deploy also changes the cluster or ` +
    `its plugins, which Terraform does only after the old pool has gone: deploy the two changes one by one. ${override}`;
  await waiter.until(async () => {
    return (await isFree()) ? [] : (await readyIn(name, minimum)()).map((pending) => ({ ...pending, remedy }));
  });
  log(`The pool ${input.name} may go`);
}
