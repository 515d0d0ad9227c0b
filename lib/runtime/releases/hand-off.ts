/**
 * Helm gives a post-renderer only arguments, where no secret belongs, and where a changed connection would upgrade every
 * release. So the step before the releases leaves the connection in a file, for this run of Terraform alone.
 */
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { StackInput } from "../../protocol/release-input";
import { terraformProcess } from "../terraform-run";

interface HandOff {
  readonly terraform?: string;
  readonly input: StackInput;
  readonly secrets?: string;
}

const fileOf = (stackId: string): string => `.kube-lifecycle-${stackId}.json`;

export function writeHandOff(input: StackInput): void {
  const { stackId } = input.ledger;
  const terraform = terraformProcess();
  const secrets = process.env.KUBE_LIFECYCLE_SECRETS;
  // Other steps may be writing it, and post-renderers reading it.
  const draft = `${fileOf(stackId)}.${randomUUID()}`;
  writeFileSync(draft, JSON.stringify({ terraform: terraform?.id, input, secrets }), {
    mode: 0o600,
    flag: "wx",
  });
  renameSync(draft, fileOf(stackId));
  if (!secrets) return;
  // A deploy that fails never reaches the step that removes it.
  const args = [process.argv[1], "forget-hand-off", stackId, String(terraform?.pid ?? process.ppid)];
  spawn(process.execPath, args, { detached: true, stdio: "ignore", env: {} }).unref();
}

/** Undefined in a deploy that changes no release, and so has no such step. */
export function readHandOff(stackId: string): StackInput | undefined {
  if (!existsSync(fileOf(stackId))) return undefined;
  const { terraform, input, secrets } = JSON.parse(readFileSync(fileOf(stackId), "utf8")) as HandOff;
  if (terraform !== terraformProcess()?.id) return undefined;
  if (secrets) process.env.KUBE_LIFECYCLE_SECRETS = secrets;
  return input;
}

export function removeHandOff(stackId: string): void {
  rmSync(fileOf(stackId), { force: true });
}

/** `forget-hand-off`: removes the file once Terraform has ended. */
export async function run([stackId, pid]: string[]): Promise<void> {
  try {
    while (existsSync(fileOf(stackId)) && process.kill(Number(pid), 0)) await sleep(100);
  } catch {
    removeHandOff(stackId);
  }
}
