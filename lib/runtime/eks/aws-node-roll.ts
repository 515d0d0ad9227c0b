import type { AwsNodeInput } from "../../protocol/eks-node-input";
import { KubeClient } from "../kube/client";
import { log } from "../output";
import { Waiter } from "../wait";
import { hasRole, listPods, refusePodIdentity, restart, rollout } from "./aws-node-pods";

export async function run(input: AwsNodeInput): Promise<void> {
  const client = await KubeClient.connect(input);
  const waiter = new Waiter("Rolling aws-node", input.timeoutSeconds);
  const pods = await waiter.retry("the aws-node pods", () => listPods(client));
  if (pods.length === 0) return;
  refusePodIdentity(pods);

  const stale = pods.filter((pod) => !hasRole(pod, input.roleArn)).length;
  if (stale > 0) {
    log(`Rolling ${stale} aws-node pod(s) onto ${input.roleArn}`);
    const stamp = new Date().toISOString();
    await waiter.retry("the aws-node DaemonSet", () => restart(client, stamp));
  }
  const remedy =
    "See `kubectl -n kube-system logs ds/aws-node`. Its nodes must reach STS, and the DaemonSet must update by rolling.";
  await waiter.until(() => rollout(client, (pod) => hasRole(pod, input.roleArn), remedy));
}
