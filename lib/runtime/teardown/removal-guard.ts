import type { DeclaredInput, GuardInput } from "../../protocol/input";
import { describe } from "../cluster/item";
import { Session } from "../cluster/session";
import { isSkipped, skipWith } from "../cluster/skip";
import { Failure } from "../errors";
import { jsonFromEnv } from "../input";
import { Stack } from "../releases/stack";
import { pruneHolders } from "../releases/prune";
import { findHolders } from "./holders";

/** The garbage collector takes a moment to reach the dependents of what the same deploy has just removed. */
const GRACE_MS = 3_000;

/** `removal-guard`: stops a deploy that would uninstall a controller from under the objects that need it. */
export async function run(input: GuardInput): Promise<void> {
  const { controller } = input;
  const declared = jsonFromEnv<Partial<DeclaredInput>>("KUBE_LIFECYCLE_DECLARED");
  if (!declared)
    throw new Failure("KUBE_LIFECYCLE_DECLARED is not set.", "This program is run by Terraform, which sets it.");
  // Still in the code, so this is a destroy, and the controller's own guard runs.
  if (declared.controllers?.includes(controller)) return;
  if (isSkipped(`the removal guard of ${controller}`, input.cluster, controller)) return;

  const session = await Session.open(`The removal of ${controller}`, input);
  const stack = await Stack.open(session);
  if (stack) await pruneHolders(stack, () => findHolders(session, input.finalizes, declared.finalizers));
  const remedy = [
    `${controller} is still installed. Delete these objects, or hand them to another controller, and deploy again.`,
    `To keep it, put it back in the code. To remove it and orphan them, set ${skipWith(controller)}.`,
  ].join("\n");
  let lastProgress = performance.now();
  await session.untilGone(`the finalizers of ${controller}`, remedy, async () => {
    const holders = await findHolders(session, input.finalizes, declared.finalizers);
    if (holders.some(({ deleting }) => deleting)) lastProgress = performance.now();
    if (holders.length > 0 && performance.now() - lastProgress > GRACE_MS) {
      const list = holders.map((item) => `- ${describe(item)}`).join("\n");
      throw new Failure(
        `${controller} was removed from the code, but these objects still need it to clean up:\n${list}`,
        remedy,
      );
    }
    return holders;
  });
}
