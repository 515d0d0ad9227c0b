/**
 * Helm gives a post-renderer only arguments, where no secret belongs, and where a changed connection would upgrade every
 * release. So a step before the releases leaves its input in a file. Without that file the post-renderer refuses.
 */
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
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
  if (!process.env.KUBE_LIFECYCLE_SECRETS) return;
  // A plan, or a deploy that fails, never reaches the step that removes it.
  const args = [process.argv[1], "forget-run", id, String(terraformProcess()?.pid ?? process.ppid)];
  spawn(process.execPath, args, { detached: true, stdio: "ignore", env: {} }).unref();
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
  // The last line is empty, or is still being written.
  return readFileSync(logOf(stackId), "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Helm writes no record of a release that its post-renderer refuses, so `watch` would wait for one. */
export function noteRefusal(stackId: string): void {
  writeFileSync(refusalOf(stackId), "");
}

export function wasRefused(stackId: string): boolean {
  return existsSync(refusalOf(stackId));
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
