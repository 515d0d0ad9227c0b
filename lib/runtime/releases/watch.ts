/** Helm says only "context deadline exceeded", and its rollback removes the evidence. So this looks on while it waits. */
import { setTimeout as sleep } from "node:timers/promises";
import { WATCHED, WatchInput } from "../../protocol/release-input";
import { inParallel, insist } from "../cluster/calls";
import { Session } from "../cluster/session";
import { Failure, isTransient } from "../errors";
import { HelmSecret, secretsIn, statusOf } from "../kube/helm";
import { log } from "../output";
import { run as probe } from "../probe/command";
import { terraformProcess } from "../terraform-run";
import { History, Revision, withData } from "./history";
import { releasesOf } from "./releases";
import { readRefusals } from "./run-file";
import { Stack } from "./stack";
import { troublesOf } from "./troubles";

const POLL_MS = 250;
const LOOK_MS = 2_000;
/** Terraform does not say when a release will never start, as when a template is broken or what it needs has failed. */
const IDLE_MS = 15_000;
const REPEAT_MS = 30_000;
/** Helm looks every two seconds whether all is ready. */
const SETTLED_MS = 30_000;

interface Seen {
  readonly secret: HelmSecret;
  readonly revision: Revision;
  /** When Helm last wrote its record, and when an object was last seen not to be ready. */
  writtenAt: number;
  troubledAt: number;
  version?: string;
  lookedAt: number;
  saidAt: number;
  troubles: string[];
}

/** `watch`. Only a release's failure is its own: whatever else goes wrong while it looks on, the deploy does not need it. */
export async function watch(input: WatchInput): Promise<void> {
  // It would hold the only slot, and no release could start.
  if (terraformProcess()?.args.some((argument) => /^--?parallelism=1$/.test(argument))) return;
  const stack = await Stack.connect(`Watching the ${input.stage} stage`, input);
  const isDone = await watchStage(stack, input.stage).catch((error: unknown) => {
    if (!isTransient(error)) throw error;
  });
  if (!isDone || !input.probe) return;
  // A first install has the stage's probe after it, which an upgrade does not run again.
  stack.forgetHistories();
  const covered = await stack.installed(stack.own.filter(({ stage }) => WATCHED[input.stage].includes(stage)));
  const isUpgraded = ({ latest }: History): boolean =>
    latest.stored.version > 1 &&
    latest.stamp?.stackId === stack.id &&
    WATCHED[input.stage].includes(latest.stamp.stage);
  if (covered.some(isUpgraded)) await probe({ ...input, ...input.probe });
}

/** Whether all of the stage's releases are through. Fails if one does, with what kept its objects from becoming ready. */
async function watchStage(stack: Stack, stage: string): Promise<boolean> {
  const { session } = stack;
  const here = (await releasesOf(stack, { afterUninstalls: true })).filter(({ declared }) => declared?.stage === stage);
  const awaited = here.filter(({ state }) => state !== "current").map(({ declared }) => declared!);
  const due = new Set(awaited.map(({ fingerprint }) => fingerprint));
  const namespaces = new Set(awaited.flatMap(({ namespace }) => namespace ?? []));
  const settled = here
    .flatMap(
      ({ state, history }) => history?.secrets.filter((one) => state === "current" || statusOf(one) === "failed") ?? [],
    )
    .map(({ metadata }) => metadata.uid!);
  const [read, running] = [new Set(settled), new Map<string, Seen>()];
  let hasFailed = false;
  const failures: string[] = [];

  for (let busyAt = performance.now(); due.size + running.size > 0 && performance.now() - busyAt < IDLE_MS;) {
    await sleep(POLL_MS);
    for (const fingerprint of readRefusals(stack.id)) hasFailed = due.delete(fingerprint) || hasFailed;
    const options = { labelSelector: "owner=helm,status!=superseded", metadataOnly: true };
    const lists = [...namespaces].map((namespace) =>
      insist(() => session.client.list<HelmSecret>(secretsIn(namespace), options)),
    );
    const secrets = new Map((await Promise.all(lists)).flat().map((secret) => [secret.metadata.uid!, secret]));
    await inParallel([...secrets], async ([uid, secret]) => {
      if (read.has(uid) || !["deployed", "failed", "pending-install", "pending-upgrade"].includes(statusOf(secret)))
        return;
      read.add(uid);
      const whole = await withData(session.client, secret);
      const revision = whole && new Revision(session.client, whole);
      if (
        revision?.stamp?.stackId !== stack.id ||
        (statusOf(secret) === "failed" && !due.has(revision.stamp.fingerprint))
      )
        return;
      if (due.delete(revision.stamp.fingerprint)) busyAt = performance.now();
      const now = performance.now();
      if (statusOf(secret) !== "deployed")
        running.set(uid, {
          secret,
          revision,
          writtenAt: now,
          troubledAt: now,
          lookedAt: now - LOOK_MS / 2,
          saidAt: now,
          troubles: [],
        });
    });

    for (const [uid, seen] of running) {
      busyAt = performance.now();
      const status = statusOf(secrets.get(uid));
      if (status.startsWith("pending-")) await look(session, seen);
      if (!status.startsWith("pending-") || (await hasHelmLeft(stack, seen, secrets.get(uid)!))) running.delete(uid);
      if (status.startsWith("pending-") || status === "deployed") continue;
      hasFailed = true;
      if (seen.troubles.length > 0)
        failures.push([`${nameOfRelease(seen)} failed, while it waited for:`, ...seen.troubles].join("\n"));
    }
  }
  if (failures.length > 0) throw new Failure(failures.join("\n"), "Fix that, and deploy again.");
  return !hasFailed && due.size === 0;
}

function nameOfRelease({ secret: { metadata } }: Seen): string {
  return `The release ${metadata.namespace}/${metadata.labels?.name}`;
}

/** A record stays pending for good if Helm's last write to it fails, and Terraform would wait for this step forever. */
async function hasHelmLeft(stack: Stack, seen: Seen, { metadata }: HelmSecret): Promise<boolean> {
  const { session, own } = stack;
  const now = performance.now();
  if (seen.version !== metadata.resourceVersion)
    Object.assign(seen, { version: metadata.resourceVersion, writtenAt: now });
  const { timeoutSeconds = 0 } = own.find(({ id }) => id === seen.revision.stamp?.id) ?? {};
  if (now - seen.writtenAt > 2 * timeoutSeconds * 1000 + SETTLED_MS) return true;
  if (now - Math.max(seen.writtenAt, seen.troubledAt) < SETTLED_MS) return false;
  seen.troubledAt = now;
  const whole = await withData(session.client, seen.secret);
  return (
    !!whole && !new Revision(session.client, whole).stored.hooks?.some((hook) => hook.last_run?.phase === "Running")
  );
}

async function look(session: Session, seen: Seen): Promise<void> {
  if (performance.now() - seen.lookedAt < LOOK_MS) return;
  const namespace = seen.secret.metadata.namespace!;
  const found = await Promise.all(
    seen.revision.docs.map((doc) => troublesOf(session, doc, doc.metadata.namespace || namespace)),
  );
  seen.lookedAt = performance.now();
  if (found.flat().length === 0) return;
  Object.assign(seen, { troubles: found.flat(), troubledAt: seen.lookedAt });
  if (seen.lookedAt - seen.saidAt < REPEAT_MS) return;
  log([`${nameOfRelease(seen)} is waiting for:`, ...seen.troubles].join("\n"));
  seen.saidAt = seen.lookedAt;
}
