import type { AwsNodeInput } from "../../program/eks-node-input";
import { Failure } from "../errors";
import { KubeClient } from "../kube/client";
import { Waiter } from "../wait";
import { ACCOUNT, Account, readBackup, ROLE_ANNOTATION, roleOf, writeBackup } from "./aws-node-account";

export async function run(input: AwsNodeInput): Promise<void> {
  const client = await KubeClient.connect(input);
  await new Waiter("Recording aws-node", input.timeoutSeconds).until(async () => {
    const account = await client.get<Account>(ACCOUNT);
    if (!account) {
      const remedy = "EKS creates it along with the VPC CNI. For a cluster with another CNI, set vpcCni: false.";
      return [{ what: "the service account kube-system/aws-node", remedy }];
    }
    // On a second run the annotation may be ours already.
    if ((await readBackup(client)).previousRole !== undefined) return [];

    const role = roleOf(account);
    if (!input.addon && isSetByAddon(account)) {
      throw new Failure(
        `The cluster's vpc-cni add-on gives aws-node the role ${role}, and would write it back over ours.`,
        "Leave aws-node to the add-on, with awsNode: AwsNodeMode.UNMANAGED.",
      );
    }
    await writeBackup(client, { previousRole: role === input.roleArn ? "" : (role ?? "") });
    return [];
  });
}

function isSetByAddon({ metadata }: Account): boolean {
  const owned = metadata.managedFields?.filter(({ manager }) => manager === "eks") ?? [];
  return owned.some(({ fieldsV1 }) => JSON.stringify(fieldsV1).includes(`"f:${ROLE_ANNOTATION}"`));
}
