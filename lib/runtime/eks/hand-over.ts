import type { HandOverDeclared, HandOverInput, NodeGroupLabel } from "../../protocol/eks-node-input";
import { PartialDestroy } from "../cluster/marker";
import { Session } from "../cluster/session";
import { isSkipped, skipWith } from "../cluster/skip";
import { Failure } from "../errors";
import { jsonFromEnv } from "../input";
import { log } from "../output";
import type { Pending } from "../wait";
import { isReady, listNodes, Node } from "./nodes";

const OURS: NodeGroupLabel = "kube-lifecycle/node-group";
const groupOf = (node: Node): string | undefined => node.metadata.labels?.["eks.amazonaws.com/nodegroup"];

type Groups = HandOverDeclared["groups"];

/** `eks-hand-over`: lets a node group go only when other nodes are Ready, or when the whole stack is going. */
export async function run(input: HandOverInput): Promise<void> {
  const { name, cluster } = input;
  if (isSkipped(`the hand-over of ${name}`, cluster)) return;
  const { groups = [] } = jsonFromEnv<HandOverDeclared>("KUBE_LIFECYCLE_DECLARED") ?? {};
  const { client, waiter, marker } = await Session.open(`The hand-over of node group ${name}`, input);
  if (await marker.isWholeDestroy(0)) return;

  const usable = async (): Promise<Node[]> =>
    (await listNodes(client)).filter((node) => isReady(node) && !node.spec?.unschedulable);
  // A group that serves nothing is no loss, and a broken one must be free to go.
  if (!(await waiter.retry("the nodes", usable)).some((node) => groupOf(node) === name)) return;

  if (groups.some((group) => group.name === name)) {
    return marker.requireWholeDestroy(name).catch((error) => {
      if (!(error instanceof PartialDestroy)) throw error;
      throw new Failure(
        `Terraform is about to delete node group ${name} with no successor beside it. Its nodes are untouched.`,
        "Give the group a new ID, or a new `name` if it has one, and deploy again: the new group then comes first.\n" +
          `To delete it all the same, set ${skipWith(cluster)}.`,
      );
    });
  }

  await waiter.until(async () => {
    await marker.verify();
    return (await marker.isWholeDestroy(0)) ? [] : missing(input, groups, await usable());
  });
  log(`Node group ${name} may go`);
}

function missing({ id, name, cluster }: HandOverInput, groups: Groups, nodes: Node[]): Pending[] {
  const standing = groups.filter(({ minimum }) => minimum > 0);
  const successors = standing.filter((group) => group.id === id);
  const awaited = successors.length > 0 ? successors : standing;
  const untouched = `The nodes of ${name} are untouched.`;
  if (awaited.length === 0) {
    // Another of our groups that has left the code may be going at this very moment.
    const stays = (node: Node): boolean =>
      !node.metadata.labels?.[OURS] || groups.some((group) => group.name === groupOf(node));
    const remedy = `${untouched} Add other nodes first. To be left with none, set ${skipWith(cluster)}.`;
    return nodes.some(stays) ? [] : [{ what: `a Ready node outside ${name}`, remedy }];
  }
  const remedy =
    `${untouched} If the new group was never started, this deploy also changes something that nodes depend on, such as ` +
    "the version, a tag or a role, which Terraform does only after the old group has gone. Deploy the two changes one by one.";
  return awaited.flatMap((group) => {
    const ready = nodes.filter((node) => groupOf(node) === group.name).length;
    const what = `node group ${group.name} to take over: ${ready} of ${group.minimum} nodes are Ready`;
    return ready >= group.minimum ? [] : [{ what, remedy }];
  });
}
