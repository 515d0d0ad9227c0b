import { execFileSync } from "node:child_process";
import { text } from "node:stream/consumers";
import { partition } from "es-toolkit/array";
import { Failure } from "../errors";
import { muteLog } from "../output";
import { processOf } from "../terraform-run";
import { admit } from "./admit";
import { isHelm4 } from "./apply";
import { isHook, keyOfDoc, readDocs } from "./documents";
import { plannedInventory } from "./inventory";
import { claimRelease } from "./ownership";
import { noteRefusal, readRunFile } from "./run-file";
import { Stack } from "./stack";
import { stampDocs, writeManifest } from "./stamp";

/** The manifest chart says which release it is in, as only Terraform's state knows a manifest's name. */
const NAMED = /^# kube-lifecycle release (\S+)\/(\S+)$/m;

/** `render`: Helm's post-renderer, which stamps a manifest. `chained` is a post-renderer of the user's, and runs first. */
export async function run([
  stackId,
  fingerprint,
  givenNamespace,
  givenName,
  attempt,
  ...chained
]: string[]): Promise<void> {
  // Standard output is the manifest.
  muteLog();
  const rendered = await text(process.stdin);
  const file = readRunFile(stackId);
  if (!file) {
    throw new Failure(
      "No step has prepared this release, so nothing can check what Helm would do. Nothing was changed.",
      "Deploy again, with no -target. If it fails again, run `kube-lifecycle repair` first.",
    );
  }
  Object.assign(process.env, file.env);
  const inventory = plannedInventory(file.input.cluster);
  const declared = inventory.releases.find((one) => one.fingerprint === fingerprint && one.stack === inventory.stack);
  if (!declared) {
    throw new Failure("The app was synthesized again after this plan was made. Nothing was changed.", "Deploy again.");
  }
  const [, namespace = givenNamespace, name = givenName] = (!declared.chart && NAMED.exec(rendered)) || [];
  const options = { input: rendered, encoding: "utf8", maxBuffer: Infinity } as const;
  const manifest = chained.length > 0 ? execFileSync(chained[0], chained.slice(1), options) : rendered;

  try {
    const stack = await Stack.connect(declared.path, { ...file.input, timeoutSeconds: declared.timeoutSeconds });
    const { rendering, adopted } = await claimRelease(
      stack,
      declared,
      { namespace, name },
      { attempt, process: processOf(process.ppid)?.id },
    );
    const { stamp } = rendering;
    // Only Helm 4 passes hooks.
    const isVersion4 = isHelm4(rendered);
    const [hooks, ordinary] = partition(readDocs(manifest), (doc) => isVersion4 && isHook(doc));
    const docs = stampDocs(ordinary, namespace, stamp);
    const { admitted, carried } = await admit(rendering, docs, rendered, file, adopted);
    const keys = carried.length > 0 ? carried.map((doc) => keyOfDoc(doc, namespace)) : undefined;
    process.stdout.write(writeManifest({ ...stamp, carried: keys }, [...admitted, ...carried, ...hooks]));
  } catch (error) {
    noteRefusal(stackId, fingerprint);
    throw error instanceof Failure ? new Failure(`[${declared.path}] ${error.problem}`, error.remedy) : error;
  }
}
