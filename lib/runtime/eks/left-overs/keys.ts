/**
 * The provider turns on a key's rotation only once it has the ID to put in state, so a key that rotates is not left over.
 * Whoever adopts a key may turn that off, and a deleted key takes all that it encrypted along, so grants count too.
 */
import type { EksLeftOversInput } from "../../../protocol/eks-input";
import { DEPLOYMENT_DESCRIPTION } from "../../../protocol/eks-input";
import { log } from "../../output";
import { type Aws, AwsRefusal } from "../aws-cli";
import type { Kind } from "./kind";

const AT_ONCE = 4;

interface Key {
  readonly KeyId: string;
  readonly KeyState: string;
  readonly Description?: string;
}

/** A left-over has no alias, which spares reading most of an account's keys. */
async function withoutAlias(cli: Aws): Promise<string[]> {
  const { Keys } = await cli.call<{ Keys: { KeyId: string }[] }>("kms", "list-keys", {});
  const { Aliases } = await cli.call<{ Aliases: { TargetKeyId?: string }[] }>("kms", "list-aliases", {});
  const named = new Set(Aliases.map(({ TargetKeyId }) => TargetKeyId));
  return Keys.map(({ KeyId }) => KeyId).filter((keyId) => !named.has(keyId));
}

async function describe(cli: Aws, KeyId: string): Promise<Key | undefined> {
  try {
    return (await cli.call<{ KeyMetadata: Key }>("kms", "describe-key", { KeyId })).KeyMetadata;
  } catch (error) {
    // The policies of other people's keys often refuse even this.
    if (error instanceof AwsRefusal) return undefined;
    throw error;
  }
}

async function findMarked(cli: Aws, { id, timeoutSeconds }: EksLeftOversInput): Promise<Key[]> {
  // Each key takes a call of its own, and the other kinds must not run out of time over that.
  const deadline = performance.now() + (timeoutSeconds * 1000) / 3;
  const unread = await withoutAlias(cli);
  const marked: Key[] = [];
  const read = async (): Promise<void> => {
    while (unread.length > 0 && performance.now() < deadline) {
      const key = await describe(cli, unread.pop()!);
      if (key?.Description?.endsWith(DEPLOYMENT_DESCRIPTION + id)) marked.push(key);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, read));
  if (unread.length > 0) log(`There was no time to look for left-overs among ${unread.length} KMS keys.`);
  return marked;
}

export const KEYS: Kind = {
  noun: "KMS key",
  deletion: "kms schedule-key-deletion --key-id",
  async list(cli, input) {
    return (await findMarked(cli, input)).filter(({ KeyState }) => KeyState === "Enabled").map(({ KeyId }) => KeyId);
  },
  async confirm(cli, KeyId) {
    const rotation = await cli.call<{ KeyRotationEnabled?: boolean }>("kms", "get-key-rotation-status", { KeyId });
    if (rotation.KeyRotationEnabled !== false) return false;
    return (await cli.call<{ Grants: unknown[] }>("kms", "list-grants", { KeyId })).Grants.length === 0;
  },
};
