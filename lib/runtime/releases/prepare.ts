/** The steps before a deploy's installs and upgrades. */
import { PrepareInput, StackInput } from "../../protocol/release-input";
import { inParallel } from "../cluster/calls";
import { Session } from "../cluster/session";
import { repairIfRequested } from "../drift/repair";
import { log } from "../output";
import { readyForUpgrade, recover, restart } from "./recover";
import { StackRecord } from "./record";
import { isInstalled, releasesOf } from "./releases";
import { readRunFile, writeRunFile } from "./run-file";
import { Stack } from "./stack";
import { ACTIONS } from "./states";

const BEGIN_SECONDS = 5;
const STEPS = { ready: readyForUpgrade, recover, restart };

/** `prepare` */
export async function prepare(input: PrepareInput): Promise<void> {
  if (input.left) log(input.left);
  const stack = await Stack.connect("The preparation of the releases", input);
  await stack.record.unsettle();
  const parked = (await releasesOf(stack)).filter(isInstalled).filter(({ history }) => history.isParked);
  await inParallel(parked, ({ history }) => history.unpark());
  if (parked.length > 0) stack.forgetHistories();

  const afterTrouble = input.left !== undefined;
  const releases = (await releasesOf(stack, { afterUninstalls: true })).filter(isInstalled);
  await inParallel(releases, async ({ state, history, declared }) => {
    // A token's value may be all that changes.
    const action = ACTIONS[state].prepare ?? (afterTrouble && declared?.computed && state === "current" && "ready");
    if (action) await STEPS[action](stack, history);
  });
  if (releases.some(({ state }) => state === "unfinished" || state === "pending")) stack.forgetHistories();
  await repairIfRequested(stack, false);
  const unrendered = await stack.unrendered();
  // `finish` keeps what another stack's chart may yet want.
  const leftBehind = afterTrouble || unrendered.some((release) => !stack.own.includes(release));
  writeRunFile({ input, by: "prepare", unrendered: unrendered.map(({ fingerprint }) => fingerprint), leftBehind });
}

/**
 * `begin`: runs as `finish` is replaced, which Terraform plans with any change to a release. So it also covers one that
 * `prepare` cannot foresee, as from an attribute. Its input is the last deploy's, so it never fails: `prepare` may
 * follow with a better one, and a post-renderer that cannot connect refuses.
 */
export async function begin(input: StackInput): Promise<void> {
  if (readRunFile(input.stack.id)?.by !== "look") writeRunFile({ input, by: "begin" });
  try {
    const session = await Session.open("The start of the run", { ...input, timeoutSeconds: BEGIN_SECONDS });
    await (await StackRecord.read(session, input.stack.id)).unsettle();
  } catch {
    log("The start of this run could not be recorded with the last deploy's connection.");
  }
}
