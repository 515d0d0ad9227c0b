import type { BaseInput } from "../../protocol/input";
import { isSkipped } from "../cluster/skip";
import { KubeClient } from "../kube/client";
import { Waiter } from "../wait";
import { Account, ACCOUNT, copyOf, writeBackup } from "./aws-node-account";

export async function run(input: BaseInput): Promise<void> {
  if (isSkipped("the copy of aws-node", input.cluster)) return;
  const client = await KubeClient.connect(input);
  await new Waiter("Saving aws-node", input.timeoutSeconds).retry(
    "the service account kube-system/aws-node",
    async () => {
      const account = await client.get<Account>(ACCOUNT);
      if (account) await writeBackup(client, { account: copyOf(account) });
    },
  );
}
