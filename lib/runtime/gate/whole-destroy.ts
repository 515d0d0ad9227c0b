import { Command, commandOf, terraformProcess } from "../terraform-run";

/** One run of Terraform. */
export interface Run {
  /** Absent where its process cannot be seen. */
  readonly command?: Command;
}

interface Evidence {
  readonly run: Run;
  /** The run in which the `permit` step was destroyed. Nothing waits for that step, so no `-target` reaches it. */
  readonly permit?: Run;
  /** For the first release's state, which has no such step. */
  readonly sealRemoved?: boolean;
}

export function thisRun(): Run {
  const terraform = terraformProcess();
  return { command: terraform && commandOf(terraform.args) };
}

/** Whether the whole stack is being destroyed. Undefined if nothing says so yet. */
export function isWholeDestroy({ run, permit, sealRemoved }: Evidence): boolean | undefined {
  const { mode, targets = [] } = run.command ?? {};
  if (mode === "apply") return false;
  if (mode === "destroy" && targets.length === 0) return true;
  // The step runs only once, so its permit also holds when the very same command is run again.
  if (permit && JSON.stringify(permit.command) === JSON.stringify(run.command)) return true;
  return (sealRemoved && targets.every((target) => /^target .*cluster_ready/.test(target))) || undefined;
}
