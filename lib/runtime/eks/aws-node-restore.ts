import { ROLE_ANNOTATION } from "../../protocol/eks-input";
import type { AwsNodeDeclared, AwsNodeOwnerInput } from "../../protocol/eks-node-input";
import { isSkipped } from "../cluster/skip";
import { Failure } from "../errors";
import { jsonFromEnv } from "../input";
import { KubeClient } from "../kube/client";
import { log } from "../output";
import { Waiter } from "../wait";
import { Account, ACCOUNT, ACCOUNTS, Backup, deleteBackup, isForeign, readBackup, roleOf } from "./aws-node-account";
import { listPods, restart, rollout, wasRestarted } from "./aws-node-pods";

/** A destroy does not wait out a long roll. Two minutes show whether the new pods can start. */
const ROLL_SECONDS = 120;
const BARE_ACCOUNT = { metadata: { name: "aws-node", labels: { "k8s-app": "aws-node" } } };
const ATTACH = "attach AmazonEKS_CNI_Policy to the node role, or deploy again";

export async function run(input: AwsNodeOwnerInput): Promise<void> {
  if (isSkipped("the restore of aws-node", input.cluster)) return;
  const client = await KubeClient.connect(input);
  const waiter = new Waiter("Restoring aws-node", input.timeoutSeconds);
  const what = "the service account kube-system/aws-node";
  const backup = await waiter.retry("the copy of aws-node", () => readBackup(client));
  const foreign = isForeign(backup, input.owner);
  if (foreign && (await waiter.retry(what, () => client.get(ACCOUNT)))) {
    return log(`Left kube-system/aws-node to ${backup.ownerPath}`);
  }
  // Another deployment's account comes back as it was, with that deployment's role, and its record stays.
  const role = await waiter.retry(what, () => restoreAccount(client, foreign ? { account: backup.account } : backup));
  log(`Restored kube-system/aws-node, ${role ? `with its earlier role ${role}` : "with no role of its own"}`);

  // The pods' tokens died with the old account's UID, and our role is about to be deleted.
  const stamp = new Date().toISOString();
  const hasPods = (await waiter.retry("the aws-node pods", () => listPods(client))).length > 0;
  if (hasPods) await waiter.retry("the aws-node DaemonSet", () => restart(client, stamp));
  if (!foreign) await waiter.retry("the copy of aws-node", () => deleteBackup(client));

  if (hasPods) await watchRoll(client, stamp, Math.min(ROLL_SECONDS, input.timeoutSeconds), role);
  else if (!role && jsonFromEnv<AwsNodeDeclared>("KUBE_LIFECYCLE_DECLARED")?.nodeRoleLacksRights) {
    log(`Warning: the node role lacks CNI permissions. Before a node joins this cluster, ${ATTACH}.`);
  }
}

/** Gives the role that the account is left with. */
async function restoreAccount(
  client: KubeClient,
  { account: copy, previousRole }: Backup,
): Promise<string | undefined> {
  const account =
    (await client.get<Account>(ACCOUNT)) ??
    (await client.create<Account>(ACCOUNTS, {
      apiVersion: "v1",
      kind: "ServiceAccount",
      ...(copy ? JSON.parse(copy) : BARE_ACCOUNT),
    }));
  if (previousRole === undefined) return roleOf(account);
  await client.patch(ACCOUNT, { metadata: { annotations: { [ROLE_ANNOTATION]: previousRole || null } } });
  return previousRole || undefined;
}

/** Whether the pods start is a surer test of their permissions than any reading of IAM policies. */
async function watchRoll(client: KubeClient, stamp: string, seconds: number, role: string | undefined): Promise<void> {
  try {
    await new Waiter("The roll", seconds).until(() => rollout(client, (pod) => wasRestarted(pod, stamp), ""));
    log("Rolled the aws-node pods");
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    log(
      `Warning: the new aws-node pods are not all ready after ${seconds} s. ` +
        (role
          ? `Check that ${role} still has CNI permissions.`
          : `If they stay so, the node role lacks CNI permissions: ${ATTACH}.`),
    );
  }
}
