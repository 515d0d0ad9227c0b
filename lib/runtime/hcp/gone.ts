import type { HcpObjectInput } from "../../protocol/hcp-input";
import { isSkipped } from "../cluster/skip";
import { KubeClient } from "../kube/client";
import { Waiter } from "../wait";
import { describe, objectPath } from "./object";

/**
 * `hcp-gone`: keeps the API token's Secret until the object has gone, as the operator cannot finalize it without.
 * Helm's own wait is not enough: after a timeout it forgets the release, and the next destroy would go on.
 */
export async function run(input: HcpObjectInput): Promise<void> {
  if (isSkipped(`the wait for ${describe(input)}`, input.cluster)) return;
  const client = await KubeClient.connect(input);
  const remedy = "Read the operator's log. A pool cannot be deleted while a workspace uses it.";
  await new Waiter("The teardown", input.timeoutSeconds).until(async () =>
    (await client.get(objectPath(input))) ? [{ what: `the operator to finalize ${describe(input)}`, remedy }] : [],
  );
}
