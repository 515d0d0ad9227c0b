/** The provider turns on a key's rotation only once it has the ID to put in state. So a key that rotates is no stray. */
import { log } from "../output";
import { type Aws, DESCRIPTION, type Kind } from "./stray-kind";
import { AwsRefusal } from "./sweep-cli";

const AT_ONCE = 4;
/** The longest that KMS offers. Until then, `aws kms cancel-key-deletion` brings the key back. */
const WAITING_DAYS = 30;

/** A stray has no alias, which spares reading most of an account's keys. */
async function withoutAlias(cli: Aws): Promise<string[]> {
  const { Keys } = await cli.call<{ Keys: { KeyId: string }[] }>("kms", "list-keys", {});
  const { Aliases } = await cli.call<{ Aliases: { TargetKeyId?: string }[] }>("kms", "list-aliases", {});
  const named = new Set(Aliases.map(({ TargetKeyId }) => TargetKeyId));
  return Keys.map(({ KeyId }) => KeyId).filter((keyId) => !named.has(keyId));
}

async function isMarked(cli: Aws, KeyId: string, id: string): Promise<boolean> {
  try {
    type Answer = { KeyMetadata: { Description?: string; KeyState: string } };
    const { Description = "", KeyState } = (await cli.call<Answer>("kms", "describe-key", { KeyId })).KeyMetadata;
    return KeyState === "Enabled" && Description.endsWith(DESCRIPTION + id);
  } catch (error) {
    // The policies of other people's keys often refuse even this.
    if (error instanceof AwsRefusal) return false;
    throw error;
  }
}

export const keys: Kind = {
  noun: "KMS key",
  async list(cli, { id, timeoutSeconds }) {
    // Each key takes a call of its own, and the other kinds must not run out of time over that.
    const deadline = performance.now() + (timeoutSeconds * 1000) / 3;
    const unread = await withoutAlias(cli);
    const marked: string[] = [];
    const read = async (): Promise<void> => {
      do {
        const keyId = unread.pop();
        if (keyId === undefined) return;
        if (await isMarked(cli, keyId, id)) marked.push(keyId);
      } while (performance.now() < deadline);
    };
    await Promise.all(Array.from({ length: AT_ONCE }, read));
    if (unread.length > 0) log(`There was no time to look for strays among ${unread.length} KMS keys.`);
    return marked;
  },
  async isUsed(cli, KeyId) {
    const rotation = await cli.call<{ KeyRotationEnabled?: boolean }>("kms", "get-key-rotation-status", { KeyId });
    if (rotation.KeyRotationEnabled !== false) return true;
    return (await cli.call<{ Grants: unknown[] }>("kms", "list-grants", { KeyId })).Grants.length > 0;
  },
  remove: (cli, KeyId) => cli.call("kms", "schedule-key-deletion", { KeyId, PendingWindowInDays: WAITING_DAYS }),
};
