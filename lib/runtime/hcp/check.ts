import type { HcpInput } from "../../protocol/hcp-input";
import { checkToken } from "../connection/secret";
import { Failure, Transient } from "../errors";
import { KubeClient } from "../kube/client";
import { secretsIn } from "../kube/helm";
import { excerpt, some } from "../output";
import { Waiter } from "../wait";
import { HcpApi, Resource } from "./api";
import { ADOPTED, describe, HcpObject, objectPath } from "./object";

/** `hcp-check`: fails before the operator sees anything that it would fail on for ever, or do harm with. */
export async function run(input: HcpInput): Promise<void> {
  const client = await KubeClient.connect(input);
  await new Waiter(`Checking ${describe(input)}`, input.timeoutSeconds).retry("the agent pool", async () =>
    checkPool(client, input, await client.get<HcpObject>(objectPath(input))),
  );
}

/** The ID of the existing pool that the object is for. Undefined when the operator is to create one. */
export async function checkPool(client: KubeClient, input: HcpInput, object?: HcpObject): Promise<string | undefined> {
  const api = new HcpApi(input, await apiToken(client, input));
  const held = object?.status?.agentPoolID || undefined;
  // Also where the ID is given, as only this tells an unknown organization from an unknown pool.
  const named = await api.poolNamed(input.poolName ?? input.poolId!);
  if (input.mode === "create") return checkCreation(input, named, object);

  const pool = input.poolId === undefined ? named : await poolById(api, input, held);
  if (!pool) {
    throw new Failure(
      `The organization "${input.organization}" has no agent pool named exactly "${input.poolName}".`,
      held
        ? `To rename ${held}, adopt it by that ID.`
        : "Check the name, or let an AgentPool without `adopt` create it.",
    );
  }
  if (input.mode === "share" || held === pool.id) return pool.id;
  if (held) {
    throw new Failure(
      `${describe(input)} already manages the pool ${held}, and cannot change over to ${pool.id}.`,
      "Adopt the other pool with an AgentPool of its own.",
    );
  }
  if (!input.deleteOtherTokens) refuseToRevoke(pool, await api.tokensOf(pool.id));
  return pool.id;
}

function checkCreation(input: HcpInput, named: Resource | undefined, object: HcpObject | undefined): undefined {
  if (named && named.id !== object?.status?.agentPoolID) {
    throw new Failure(
      `Name is already taken within the organization: "${input.poolName}" is the agent pool ${named.id}.`,
      "Set `adopt: AgentPoolAdoption.byName()` to take it over, use an AgentToken to share it, or choose another name.",
    );
  }
  if (input.deletesPool && object?.metadata.annotations?.[ADOPTED]) {
    throw new Failure(
      `${describe(input)} adopted its pool, and without \`adopt\` a destroy would delete that pool.`,
      "Keep `adopt`, or set `retain: true`.",
    );
  }
  return undefined;
}

/** The operator checks neither name nor organization: it would take over, and rename, whatever pool has the ID. */
async function poolById(api: HcpApi, input: HcpInput, held: string | undefined): Promise<Resource> {
  const { poolId: id = "", poolName, organization } = input;
  if (!/^apool-[a-zA-Z0-9]+$/.test(id)) {
    throw new Failure(
      `"${excerpt(id, 8)}" is not the ID of an agent pool.`,
      'An ID is "apool-", then letters and digits.',
    );
  }
  const pool = await api.pool(id);
  const owner = pool?.relationships?.organization?.data?.id ?? organization;
  if (!pool || owner.toLowerCase() !== organization.toLowerCase()) {
    throw new Failure(
      `The organization "${organization}" has no agent pool ${id}.`,
      "Copy the ID from the pool's page.",
    );
  }
  if (poolName !== undefined && pool.attributes.name !== poolName && held !== id) {
    throw new Failure(
      `The agent pool ${id} is named "${pool.attributes.name}", not "${poolName}".`,
      "Correct the ID or the name. To rename the pool, adopt it under its present name first.",
    );
  }
  return pool;
}

function refuseToRevoke(pool: Resource, tokens: Resource[]): void {
  if (tokens.length === 0) return;
  const listed = tokens.map(
    ({ id, attributes }) => `"${attributes.description}" (${id}, last used ${attributes["last-used-at"] ?? "never"})`,
  );
  throw new Failure(
    `Adopting "${pool.attributes.name}" would make the operator delete its ${tokens.length} other token(s), perhaps that of the agent which runs this deploy: ${some(listed, 10)}.`,
    "If they may go, pass `deleteOtherTokens: true` to the adoption. To share the pool and leave them, use an AgentToken.",
  );
}

async function apiToken(client: KubeClient, { object, tokenSecret: { name, key } }: HcpInput): Promise<string> {
  const where = `the key "${key}" of the Secret ${object.namespace}/${name}`;
  const path = `${secretsIn(object.namespace)}/${encodeURIComponent(name)}`;
  const value = (await client.get<{ data?: Record<string, string> }>(path))?.data?.[key];
  // Something else, such as a secrets operator, may be about to write it.
  if (!value) throw new Transient(`${where} is missing or empty`, "Put the API token there.");
  return checkToken(Buffer.from(value, "base64").toString().trim(), where);
}
