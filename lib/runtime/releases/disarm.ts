/**
 * Helm uninstalls a first install that fails. Its objects stay, and may have been another release's, so its delete hooks
 * must not run. Helm writes them back when the install succeeds. No step of Terraform's can see to this, as none knows
 * when an install starts, or whether it ever will.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type { ReleaseInput } from "../../protocol/input";
import { inParallel } from "../cluster/calls";
import { Session } from "../cluster/session";
import { HelmSecret, isSameRelease, labelOf, secretsIn, statusOf } from "../kube/helm";
import { Revision, withData } from "./history";
import { readRendered, readRunFile, startBesideTerraform } from "./run-file";

const POLL_MS = 250;
const INSTALLING = "pending-install";

const installsOf = (stackId: string): ReleaseInput[] => readRendered(stackId).flatMap(({ installs }) => installs ?? []);

/** One process serves a whole deploy, so only its first install starts one. */
export function startDisarming(stackId: string, release: ReleaseInput): void {
  if (isSameRelease(release, installsOf(stackId)[0])) startBesideTerraform("disarm", stackId, process.env);
}

/** `disarm`. It ends by throwing, once Terraform has ended or the deploy has removed its run file. */
export async function run([stackId, pid]: string[]): Promise<void> {
  const { client } = await Session.open("Disarming delete hooks", readRunFile(stackId)!.input);
  const over = new Set<string>();
  // Helm writes its record anew for each hook that it runs.
  const disarmed = new Set<string | undefined>();

  const disarm = async (release: ReleaseInput): Promise<void> => {
    const options = { labelSelector: `owner=helm,name=${release.name}`, metadataOnly: true };
    const [listed] = await client.list<HelmSecret>(secretsIn(release.namespace), options);
    if (!listed || disarmed.has(listed.metadata.resourceVersion)) return;
    const whole = statusOf(listed) === INSTALLING ? await withData(client, listed) : undefined;
    const revision = whole && new Revision(client, whole);
    const hasDeleteHook = revision?.stored.hooks?.some(({ events = [] }) => events.join().includes("-delete"));
    if (!hasDeleteHook || revision?.stamp?.stackId !== stackId) return void over.add(labelOf(release));
    await revision.rewrite(({ status }) => (status === INSTALLING ? { armed: false } : {}));
    if (revision.status === INSTALLING) disarmed.add(revision.secret.metadata.resourceVersion);
  };

  while (process.kill(Number(pid), 0)) {
    const open = installsOf(stackId).filter((release) => !over.has(labelOf(release)));
    // Nobody reads its errors, and the next round tries again.
    await inParallel(open, (release) => disarm(release).catch(() => undefined));
    await sleep(POLL_MS);
  }
}
