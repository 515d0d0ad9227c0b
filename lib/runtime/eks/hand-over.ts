import { HandOverDeclared, HandOverInput, NODE_GROUP_LABEL, SELF_MANAGED_LABEL } from "../../protocol/eks-node-input";
import { Session } from "../cluster/session";
import { isSkipped, skipWith } from "../cluster/skip";
import { Failure } from "../errors";
import { jsonFromEnv } from "../input";
import type { KubeClient } from "../kube/client";
import type { KubeObject } from "../kube/types";
import { log } from "../output";
import type { Pending } from "../wait";
import { cordon, evictFrom } from "./evict";
import { watchProfiles } from "./hand-over-profiles";
import { isReady, listNodes, Node } from "./nodes";

const nodeGroupOf = ({ metadata: { labels } }: Node): string | undefined =>
  labels?.["eks.amazonaws.com/nodegroup"] ?? labels?.[SELF_MANAGED_LABEL];

const ONE_BY_ONE =
  "If the new one was never started, this deploy also changes something that nodes depend on, such as the version, " +
  "a tag or a role, which Terraform does only after the old one has gone. Deploy the two changes one by one.";

type Groups = HandOverDeclared["groups"];
type NodePool = KubeObject<
  { template?: { spec?: { nodeClassRef?: { group?: string }; taints?: unknown[] } } },
  NonNullable<Node["status"]>
>;

/** `eks-hand-over`: lets a group or a profile go only when something else can run pods, or when the whole stack is going. */
export async function run(input: HandOverInput): Promise<void> {
  const { id, name, cluster, fargate } = input;
  const kind = fargate ? "Fargate profile" : "node group";
  if (isSkipped(`the hand-over of ${name}`, cluster)) return;
  const { groups = [], profiles = [], autoMode } = jsonFromEnv<HandOverDeclared>("KUBE_LIFECYCLE_DECLARED") ?? {};
  const { client, waiter, destroy } = await Session.open(`The hand-over of ${kind} ${name}`, input);
  if (destroy.isKnownWhole) return;

  const usable = async (): Promise<Node[]> =>
    (await listNodes(client)).filter((node) => isReady(node) && !node.spec?.unschedulable);
  // EKS drains a managed group itself. These count even when cordoned, as they are after a drain that timed out.
  const toDrain = async (): Promise<Node[]> =>
    (await listNodes(client)).filter((node) => node.metadata.labels?.[SELF_MANAGED_LABEL] === name && isReady(node));
  const serves = async (): Promise<boolean> => {
    if (!fargate) return [...(await usable()), ...(await toDrain())].some((node) => nodeGroupOf(node) === name);
    const labelSelector = `eks.amazonaws.com/fargate-profile=${name}`;
    return (await client.list("/api/v1/pods", { labelSelector, metadataOnly: true })).length > 0;
  };
  // One that serves nothing is no loss, and a broken one must be free to go.
  if (!(await waiter.retry(`what ${name} runs`, serves))) return;

  if ((fargate ? profiles : groups).some((declared) => declared.name === name)) {
    if (await destroy.isWhole()) return;
    throw new Failure(
      `Terraform is about to delete ${kind} ${name} with no successor beside it. Its nodes are untouched.`,
      "Give it a new ID, or a new `name` if it has one, and deploy again: the new one then comes first.\n" +
        `To delete it all the same, set ${skipWith(cluster)}.`,
    );
  }

  const inactive = fargate && (await watchProfiles(fargate, waiter));
  const forNodes = async (): Promise<Pending[]> => {
    const pending = missing(input, groups, await usable());
    const awaitsGroup = groups.some(({ minimum }) => minimum > 0);
    return !awaitsGroup && autoMode && (await hasAutoModePool(client)) ? [] : pending;
  };
  await waiter.until(async () => {
    if (destroy.isKnownWhole) return [];
    if (!inactive) return forNodes();
    const successors = profiles.filter((profile) => profile.id === id);
    const awaited = (successors.length > 0 ? successors : profiles).map((profile) => profile.name);
    const pending = await inactive(awaited, `The pods of ${name} are untouched. ${ONE_BY_ONE}`);
    const staysOnFargate = successors.length > 0 || (profiles.length > 0 && groups.length === 0);
    return staysOnFargate ? pending : [...pending, ...(await forNodes())];
  });
  await waiter.until(async () => {
    const nodes = destroy.isKnownWhole ? [] : await toDrain();
    // All at once, so that no pod moves to a node that is leaving too.
    for (const node of nodes) await cordon(client, node);
    return (await Promise.all(nodes.map((node) => evictFrom(client, node)))).flat();
  });
  log(`The ${kind} ${name} may go`);
}

/** Auto Mode has no node until a pod needs one, so a pool that takes any pod is enough. */
async function hasAutoModePool(client: KubeClient): Promise<boolean> {
  return (await client.list<NodePool>("/apis/karpenter.sh/v1/nodepools")).some((pool) => {
    const { nodeClassRef, taints = [] } = pool.spec?.template?.spec ?? {};
    return nodeClassRef?.group === "eks.amazonaws.com" && taints.length === 0 && isReady(pool);
  });
}

function missing({ id, name, cluster, fargate }: HandOverInput, groups: Groups, nodes: Node[]): Pending[] {
  const standing = groups.filter(({ minimum }) => minimum > 0);
  const successors = standing.filter((group) => group.id === id && !fargate);
  const awaited = successors.length > 0 ? successors : standing;
  const untouched = `The nodes of ${name} are untouched.`;
  if (awaited.length === 0) {
    // Another of our groups that has left the code may be going at this very moment.
    const stays = (node: Node): boolean =>
      !node.metadata.labels?.[NODE_GROUP_LABEL] || groups.some((group) => group.name === nodeGroupOf(node));
    // A Fargate node belongs to one pod, and takes no other.
    const others = nodes.filter((node) => node.metadata.labels?.["eks.amazonaws.com/compute-type"] !== "fargate");
    const remedy = `${untouched} Add other nodes first. To be left with none, set ${skipWith(cluster)}.`;
    return (fargate ? others : nodes).some(stays) ? [] : [{ what: `a Ready node outside ${name}`, remedy }];
  }
  const remedy = `${untouched} ${ONE_BY_ONE}`;
  return awaited.flatMap((group) => {
    const ready = nodes.filter((node) => nodeGroupOf(node) === group.name).length;
    const what = `node group ${group.name} to take over: ${ready} of ${group.minimum} nodes are Ready`;
    return ready >= group.minimum ? [] : [{ what, remedy }];
  });
}
