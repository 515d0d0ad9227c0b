/**
 * Helm gives a post-renderer only arguments, where no secret belongs, and where a changed connection would upgrade every
 * release. So a step before the releases leaves its input in a file. Without that file the post-renderer refuses.
 */
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { ReleaseInput } from "../../protocol/input";
import { StackInput } from "../../protocol/release-input";
import { terraformProcess } from "../terraform-run";

export interface RunFile {
  readonly input: StackInput;
  /** The step that wrote it. */
  readonly by: "look" | "begin" | "prepare";
  /** The fingerprints of the releases whose objects were not known yet. */
  readonly unrendered?: string[];
  /** Whether an uninstall, or an earlier deploy, may have left objects that were in doubt. */
  readonly leftBehind?: boolean;
}

/** What one post-renderer has seen. */
interface Rendered {
  readonly fingerprint: string;
  readonly path: string;
  readonly keys: string[];
  /** Whether objects leave its release. */
  readonly drops: boolean;
  /** The release, if this is its first install and Helm runs its hooks. */
  readonly installs?: ReleaseInput;
}

const VARIABLES = ["KUBE_LIFECYCLE_PLAN", "KUBE_LIFECYCLE_SECRETS"];

const fileOf = (stackId: string): string => `.kube-lifecycle-${stackId}.json`;
const logOf = (stackId: string): string => `.kube-lifecycle-${stackId}.rendered`;
const refusalOf = (stackId: string): string => `.kube-lifecycle-${stackId}.refused`;

export function writeRunFile(run: RunFile): void {
  const { id } = run.input.stack;
  const env = Object.fromEntries(VARIABLES.map((name) => [name, process.env[name]]));
  const draft = `${fileOf(id)}.${randomUUID()}`;
  writeFileSync(draft, JSON.stringify({ ...run, env }), { mode: 0o600, flag: "wx" });
  for (const file of [logOf(id), refusalOf(id)]) rmSync(file, { force: true });
  renameSync(draft, fileOf(id));
  // A plan, or a deploy that fails, never reaches the step that removes it.
  if (process.env.KUBE_LIFECYCLE_SECRETS) startBesideTerraform("forget-run", id, {});
}

/** Starts a command that outlives this process. It is told Terraform's process, and has to end when that does. */
export function startBesideTerraform(command: string, stackId: string, env: NodeJS.ProcessEnv): void {
  const args = [process.argv[1], command, stackId, String(terraformProcess()?.pid ?? process.ppid)];
  spawn(process.execPath, args, { detached: true, stdio: "ignore", env }).unref();
}

export function readRunFile(stackId: string): (RunFile & { env: Record<string, string> }) | undefined {
  return existsSync(fileOf(stackId)) ? JSON.parse(readFileSync(fileOf(stackId), "utf8")) : undefined;
}

export function removeRunFile(stackId: string): void {
  for (const file of [fileOf(stackId), logOf(stackId), refusalOf(stackId)]) rmSync(file, { force: true });
}

/** Each post-renderer writes before it reads, so the last of them sees all the others. */
export function noteRendered(stackId: string, rendered: Rendered): void {
  appendFileSync(logOf(stackId), `${JSON.stringify(rendered)}\n`);
}

export function readRendered(stackId: string): Rendered[] {
  return linesOf(logOf(stackId)).map((line) => JSON.parse(line));
}

/** Helm writes no record of a release that its post-renderer refuses, so `watch` would wait for one. */
export function noteRefusal(stackId: string, fingerprint: string): void {
  appendFileSync(refusalOf(stackId), `${fingerprint}\n`);
}

export function readRefusals(stackId: string): string[] {
  return existsSync(refusalOf(stackId)) ? linesOf(refusalOf(stackId)) : [];
}

/** The last line is empty, or is still being written. */
function linesOf(file: string): string[] {
  return readFileSync(file, "utf8").split("\n").slice(0, -1);
}

/** `forget-run`: removes the file once Terraform has ended, unless a later step has written another. */
export async function run([stackId, pid]: string[]): Promise<void> {
  const version = (): number | undefined => statSync(fileOf(stackId), { throwIfNoEntry: false })?.mtimeMs;
  const ours = version();
  try {
    while (ours !== undefined && version() === ours && process.kill(Number(pid), 0)) await sleep(100);
  } catch {
    removeRunFile(stackId);
  }
}
