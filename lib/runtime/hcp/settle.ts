import type { HcpInput } from "../../protocol/hcp-input";
import { Failure, hasStatus, Transient } from "../errors";
import { KubeClient } from "../kube/client";
import { log } from "../output";
import { Pending, Waiter } from "../wait";
import { checkPool } from "./check";
import { ADOPTED, describe, HcpObject, objectPath, PAUSED } from "./object";

/** `hcp-settle`: hands an existing pool to the operator if asked to, and waits until the operator has done its part. */
export async function run(input: HcpInput): Promise<void> {
  const client = await KubeClient.connect(input);
  const waiter = new Waiter(describe(input), input.timeoutSeconds);
  const id = input.mode === "adopt" ? await waiter.retry("the adoption", () => adopt(client, input)) : undefined;
  await waiter.until(async () => outstanding(input, await read(client, input), id));
  log(`The operator manages ${describe(input)}${id ? `, and through it ${id}` : ""}.`);
}

/** The object is born paused, so the operator never sees it without the ID and never creates a second pool. */
async function adopt(client: KubeClient, input: HcpInput): Promise<string> {
  const object = await read(client, input);
  const id = (await checkPool(client, input, object))!;
  const { resourceVersion, generation, annotations } = object.metadata;
  if (object.status?.agentPoolID !== id) {
    // A merge, as losing the recorded tokens would rotate them all. The present generation spares the pool a rename.
    const patch = { metadata: { resourceVersion }, status: { agentPoolID: id, observedGeneration: generation } };
    await client.patch(`${objectPath(input)}/status`, patch).catch((error: unknown) => {
      throw hasStatus(error, 409) ? new Transient(`${describe(input)} changed meanwhile`, "Deploy again.") : error;
    });
  }
  if (annotations?.[PAUSED] !== undefined || annotations?.[ADOPTED] !== id) {
    await client.patch(objectPath(input), { metadata: { annotations: { [PAUSED]: null, [ADOPTED]: id } } });
  }
  return id;
}

/** The two fields that `adopt` writes prove nothing. Only the operator writes the tokens and the Deployment's name. */
function outstanding(input: HcpInput, { metadata, spec, status }: HcpObject, adopted: string | undefined): Pending[] {
  if (adopted && status?.agentPoolID !== adopted) {
    throw new Failure(
      `The operator could not read ${adopted}, and has put ${status?.agentPoolID} in its place.`,
      "Check that the operator's address is that of the pool, and delete the pool that it created.",
    );
  }
  const issued = new Set(status?.agentTokens?.map(({ name }) => name));
  const missing = [
    ...(spec?.agentTokens ?? []).filter(({ name }) => !issued.has(name)).map(({ name }) => `the token "${name}"`),
    ...(spec?.agentDeployment && !status?.agentDeploymentName ? ["the agents' Deployment"] : []),
    ...(status?.observedGeneration === metadata.generation ? [] : ["the present spec"]),
  ];
  const remedy = "Read the operator's log. It must watch this namespace and reach the HCP Terraform API.";
  return missing.length === 0
    ? []
    : [{ what: `the operator to reconcile ${missing.join(", ")} of ${describe(input)}`, remedy }];
}

async function read(client: KubeClient, input: HcpInput): Promise<HcpObject> {
  const object = await client.get<HcpObject>(objectPath(input));
  if (object) return object;
  throw new Failure(`${describe(input)} has been deleted.`, "Have Terraform replace the release that holds it.");
}
