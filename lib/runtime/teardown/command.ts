import type { TeardownInput } from "../../protocol/input";
import { log } from "../output";
import { DrainContext } from "./context";
import { listRemains, runDrain } from "./drain";
import { checkDeleteHooks } from "./hooks";
import { Sealed } from "./marker";
import { Session } from "./session";
import { isSkipped } from "./skip";

/** `teardown`: clears the way for a stage's members to be destroyed. */
export async function run(input: TeardownInput): Promise<void> {
  const { stage } = input;
  if (isSkipped(`the teardown of the ${stage} stage`, input.cluster)) return;
  const session = await Session.open("The drain", input);
  if (input.drain) {
    const drain = new DrainContext(session, input.drain);
    try {
      await runDrain(drain, { gitOpsOnly: stage === "workloads", settle: stage === "config" });
    } catch (error) {
      // Passing takes a teardown out of state. That is harmless only here, as the later ones repeat this one's step.
      if (!(error instanceof Sealed && stage === "workloads")) throw error;
      log("GitOps is left running, as only a part of the stack is being destroyed or replaced.");
    }
    // This is the first teardown to be created and the last to run, so the list is final and is never missed.
    if (stage === "nodes") await listRemains(drain);
  }
  await checkDeleteHooks(session, input.releases ?? []);
}
