import { append } from "../../util/collections";
import { label } from "../explain";
import { Graph } from "../graph";
import { Block } from "../model";
import { precedence, walk } from "../reach";
import { subnetsOf } from "./aks";
import { Clusters } from "./clusters";
import { Finding, Trap } from "./trap";
import { carriesValue, Key, keysOf, sourcesOf } from "./values";

const AWS = ["aws_iam_role"];
const AZURE = ["azurerm_user_assigned_identity"];
const GOOGLE = ["google_service_account"];
const IDENTITIES = [...AWS, ...AZURE, ...GOOGLE];

/** The resources that grant permissions: the argument that names who gets them, and that identity's type. */
const GRANTS: readonly (readonly [RegExp, string, readonly string[]])[] = [
  [/^aws_iam_role_policy(_attachment)?$/, "role", AWS],
  [/^aws_iam_policy_attachment$/, "roles", AWS],
  [/^aws_iam_role_policy_attachments_exclusive$/, "role_name", AWS],
  [/^azurerm_role_assignment$/, "principal_id", AZURE],
  [/^google_\w+_iam_member$/, "member", GOOGLE],
  [/^google_\w+_iam_binding$/, "members", GOOGLE],
];

/** Clusters, node groups and add-ons, and the arguments that name the identity that they run as. */
const CLOUD_USERS = new Map([
  ["aws_eks_cluster", ["role_arn", "compute_config.node_role_arn"]],
  ["aws_eks_node_group", ["node_role_arn"]],
  ["aws_eks_fargate_profile", ["pod_execution_role_arn"]],
  ["aws_eks_addon", ["service_account_role_arn", "pod_identity_association.role_arn"]],
  ["azurerm_kubernetes_cluster", ["identity.identity_ids", "kubelet_identity.user_assigned_identity_id"]],
  [
    "google_container_cluster",
    ["node_config.service_account", "cluster_autoscaling.auto_provisioning_defaults.service_account"],
  ],
  ["google_container_node_pool", ["node_config.service_account"]],
]);

/** What runs pods, and what binds an identity to their service account. */
const CONTROLLER = /^(helm_release|aws_eks_addon|kubernetes_(deployment|daemon_?set|stateful_set|job)(_v1)?)$/;
const BINDING =
  /^(aws_eks_pod_identity_association|azurerm_federated_identity_credential|kubernetes_(service_account(_v1)?|annotations))$/;

/** Permissions that can arrive after the cluster, node group or controller that needs them, and leave before it. */
export function grantTraps(graph: Graph, clusters: Clusters): Finding[] {
  const resources = graph.blocks.filter((block) => block.kind === "resource");
  const grants = new Map<Key, Block[]>();
  for (const block of resources) {
    const rule = GRANTS.find(([type]) => type.test(block.type));
    if (rule) for (const key of keysOf(block, rule[1], rule[2])) append(grants, key, block);
  }
  if (grants.size === 0) return [];

  const pairs = resources.flatMap((user) => {
    const needed = new Set(identitiesOf(user).flatMap((key) => grants.get(key) ?? []));
    return [...needed].flatMap((grant) => inNeedOf(grant, user, clusters).map((needer) => ({ user: needer, grant })));
  });
  const precedes = precedence(
    graph.blocks,
    pairs.map(({ grant }) => grant),
  );
  const late = new Map<Block, Block[]>();
  for (const { user, grant } of pairs) {
    // A grant that is made from its user's attributes, such as one scoped to the cluster, cannot come first.
    if (!precedes(grant, user) && !walk([grant], "needs", carriesValue).has(user)) append(late, grant, user);
  }
  return [...late].map(([block, users]) => ({
    trap: Trap.UNORDERED_GRANT,
    severity: "warning",
    block,
    problem:
      `Nothing orders it before ${label(users[0])}${users.length > 1 ? ` and ${users.length - 1} more` : ""}, which ` +
      "uses its role. The permissions can arrive too late, and on destroy they can go while the clean-up still needs them.",
    remedy: "Add it to the dependsOn of what uses the role.",
  }));
}

/** AKS needs its permissions on a pool's own subnet only when it adds that pool. */
function inNeedOf(grant: Block, user: Block, clusters: Clusters): Block[] {
  if (user.type !== "azurerm_kubernetes_cluster") return [user];
  const scopes = keysOf(grant, "scope", ["azurerm_subnet"]);
  const isInScope = (block: Block): boolean => subnetsOf(block).some((subnet) => scopes.includes(subnet));
  const pools = clusters.nodesOf(user).filter(isInScope);
  return pools.length > 0 && !isInScope(user) ? pools : [user];
}

function identitiesOf(user: Block): Key[] {
  const types = user.type.startsWith("aws_") ? AWS : user.type.startsWith("azurerm_") ? AZURE : GOOGLE;
  const keys = (CLOUD_USERS.get(user.type) ?? []).flatMap((argument) => keysOf(user, argument, types));
  if (!CONTROLLER.test(user.type)) return keys;
  const bindings = user.needs.map((edge) => edge.to).filter((block) => BINDING.test(block.type));
  const sources = [user, ...bindings].flatMap((block) => sourcesOf(block));
  return [...keys, ...sources.filter((source) => IDENTITIES.includes(source.type))];
}
