/**
 * The provider turns on a key's rotation only once it has the ID to put in state, so a key that rotates is not left over.
 * Whoever adopts a key may turn that off, and a deleted key takes all that it encrypted along, so grants count too.
 */
import { forEachAsync } from "es-toolkit/array";
import type { EksLeftOversInput } from "../../../protocol/eks-input";
import { DEPLOYMENT_DESCRIPTION } from "../../../protocol/eks-input";
import { log } from "../../output";
import { type Caller, AwsRefusal } from "../aws";
import type { Kind } from "./kind";

const AT_ONCE = 4;

interface Key {
  readonly KeyId: string;
  readonly KeyState: string;
  readonly Description?: string;
}

/** A left-over has no alias, which spares reading most of an account's keys. */
async function withoutAlias(aws: Caller): Promise<string[]> {
  const { Keys } = await aws.call<{ Keys: { KeyId: string }[] }>("kms:ListKeys", {});
  const { Aliases } = await aws.call<{ Aliases: { TargetKeyId?: string }[] }>("kms:ListAliases", {});
  const named = new Set(Aliases.map(({ TargetKeyId }) => TargetKeyId));
  return Keys.map(({ KeyId }) => KeyId).filter((keyId) => !named.has(keyId));
}

async function describe(aws: Caller, KeyId: string): Promise<Key | undefined> {
  try {
    return (await aws.call<{ KeyMetadata: Key }>("kms:DescribeKey", { KeyId })).KeyMetadata;
  } catch (error) {
    // The policies of other people's keys often refuse even this.
    if (error instanceof AwsRefusal) return undefined;
    throw error;
  }
}

async function findMarked(aws: Caller, { id, timeoutSeconds }: EksLeftOversInput): Promise<Key[]> {
  // Each key takes a call of its own, and the other kinds must not run out of time over that.
  const deadline = performance.now() + (timeoutSeconds * 1000) / 3;
  const marked: Key[] = [];
  let unread = 0;
  const read = async (keyId: string): Promise<void> => {
    if (performance.now() >= deadline) return void unread++;
    const key = await describe(aws, keyId);
    if (key?.Description?.endsWith(DEPLOYMENT_DESCRIPTION + id)) marked.push(key);
  };
  await forEachAsync(await withoutAlias(aws), read, { concurrency: AT_ONCE });
  if (unread > 0) log(`There was no time to look for left-overs among ${unread} KMS keys.`);
  return marked;
}

export const KEYS: Kind = {
  noun: "KMS key",
  deletion: "kms schedule-key-deletion --key-id",
  async list(aws, input) {
    return (await findMarked(aws, input)).filter(({ KeyState }) => KeyState === "Enabled").map(({ KeyId }) => KeyId);
  },
  async confirm(aws, KeyId) {
    const rotation = await aws.call<{ KeyRotationEnabled?: boolean }>("kms:GetKeyRotationStatus", { KeyId });
    if (rotation.KeyRotationEnabled !== false) return false;
    return (await aws.call<{ Grants: unknown[] }>("kms:ListGrants", { KeyId })).Grants.length === 0;
  },
};
