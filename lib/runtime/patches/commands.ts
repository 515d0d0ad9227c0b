/** The steps of a `Patch`. */
import { PATCH_KEY, PatchInput, UnpatchInput } from "../../protocol/patch-input";
import { Session } from "../cluster/session";
import { isSkipped } from "../cluster/skip";
import { objectCheck } from "../probe/object";
import { Holdings } from "../releases/holdings";
import { UNFINISHED } from "../releases/ledger";
import { deleteTicket } from "../releases/ticket";
import { applyPatch } from "./apply";
import { Field } from "./record";
import { restore, throughConflicts } from "./restore";

/** `patch` */
export async function patch(input: PatchInput): Promise<void> {
  const session = await Session.open(input.path, input);
  const { client, waiter } = session;
  const holdings = (await Holdings.open(session))!;
  const { ledger } = holdings;
  const key = PATCH_KEY + input.id;
  await deleteTicket(session, input);
  // Even if this deploy fails and the patch leaves the code again, the next one runs the step that restores.
  if (!(key in ledger.data)) await ledger.unsettle(["workloads"]);
  await ledger.write({ [key]: UNFINISHED });

  await waiter.until(objectCheck(client, { ...input.target, type: "object" }));
  let name = "";
  await throughConflicts(session, async () => void (name = await applyPatch(holdings, input)));
  // A token may have led to another object before.
  await restore(session, (field, record) => isOf(input, field) && record.name !== name);
  await ledger.write({ [key]: input.fingerprint });
}

/** `unpatch` */
export async function unpatch(input: UnpatchInput): Promise<void> {
  if (isSkipped("the removal of a patch", input.cluster)) return;
  const session = await Session.open("The removal of a patch", input);
  const { ledger } = (await Holdings.open(session))!;
  if (PATCH_KEY + input.id in ledger.data) await ledger.write({ [PATCH_KEY + input.id]: UNFINISHED });
  await restore(session, (field) => isOf(input, field));
}

/** Restores what the stack's patches changed, but for those with these IDs. */
export async function endPatches({ session, ledger }: Holdings, staying: string[] = []): Promise<void> {
  const keys = Object.keys(ledger.data).filter(
    (key) => key.startsWith(PATCH_KEY) && !staying.includes(key.slice(PATCH_KEY.length)),
  );
  if (keys.length === 0) return;
  await restore(session, ({ stackId, id }) => stackId === ledger.stackId && !staying.includes(id));
  await ledger.write(Object.fromEntries(keys.map((key) => [key, null])));
}

function isOf({ id, ledger }: UnpatchInput, field: Field): boolean {
  return field.id === id && field.stackId === ledger.stackId;
}
