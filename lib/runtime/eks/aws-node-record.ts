import { ROLE_ANNOTATION } from "../../protocol/eks-input";
import type { AwsNodeInput } from "../../protocol/eks-node-input";
import { Failure } from "../errors";
import { KubeClient } from "../kube/client";
import { Waiter } from "../wait";
import { Account, ACCOUNT, isForeign, readBackup, roleOf, writeBackup } from "./aws-node-account";
import { listPods, refusePodIdentity } from "./aws-node-pods";

export async function run(input: AwsNodeInput): Promise<void> {
  const client = await KubeClient.connect(input);
  await new Waiter("Recording aws-node", input.timeoutSeconds).until(async () => {
    const account = await client.get<Account>(ACCOUNT);
    if (!account) {
      const remedy = "EKS creates it along with the VPC CNI. For a cluster with another CNI, set vpcCni: false.";
      return [{ what: "the service account kube-system/aws-node", remedy }];
    }
    refusePodIdentity(await listPods(client));
    const role = roleOf(account);
    const backup = await readBackup(client);
    if (isForeign(backup, input.owner) && role !== input.roleArn) {
      throw new Failure(
        `Another deployment (${backup.ownerPath}) gives aws-node its role, ${role}. The account was not changed.`,
        "Leave it to that one, with awsNode: AwsNodeMode.UNMANAGED. If it is imported here, first remove it with " +
          "`terraform state rm`, or Terraform deletes it, and it is created again and its pods are rolled.\n" +
          "If that deployment no longer exists, delete the ConfigMap kube-system/kube-lifecycle-aws-node.",
      );
    }
    const claim = { owner: input.owner, ownerPath: input.cluster };
    // On a second run the annotation may be ours already.
    if (backup.previousRole !== undefined) {
      await writeBackup(client, claim);
      return [];
    }

    if (!input.addon && isSetByAddon(account)) {
      throw new Failure(
        `The cluster's vpc-cni add-on gives aws-node the role ${role}, and would write it back over ours.`,
        "Leave aws-node to the add-on, with awsNode: AwsNodeMode.UNMANAGED.",
      );
    }
    await writeBackup(client, { ...claim, previousRole: role === input.roleArn ? "" : (role ?? "") });
    return [];
  });
}

function isSetByAddon({ metadata }: Account): boolean {
  const owned = metadata.managedFields?.filter(({ manager }) => manager === "eks") ?? [];
  return owned.some(({ fieldsV1 }) => JSON.stringify(fieldsV1).includes(`"f:${ROLE_ANNOTATION}"`));
}
