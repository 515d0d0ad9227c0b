/** Tells a destroy of the whole stack from a run that only passes through its steps. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { SessionInput } from "../../protocol/input";
import { setting, skipWith } from "../cluster/skip";
import { Failure } from "../errors";
import { readPlan } from "../input";
import { Command, commandOf, terraformProcess } from "../terraform-run";
import { savedPlanDeletes } from "../terraform-state";

const WORD = "KUBE_LIFECYCLE_DESTROY";
/** Terraform starts the `permit` step together with the first teardown. */
const PERMIT_WAIT_MS = 10_000;

type Extent = "whole" | "part";

export interface Evidence {
  /** Absent where Terraform's process cannot be seen. */
  readonly command?: Command;
  /** The address of the cluster's first checkpoint. */
  readonly checkpoint?: string;
  /** Whether the `permit` step has run in this very run. Nothing waits for it, so no `-target` on a member reaches it. */
  readonly permitted: boolean;
  /** Whether the saved plan deletes the checkpoint. Undefined if it cannot be read. */
  readonly planDeletes: (plan: string, address: string) => boolean | undefined;
  /** What the user has said. It counts only where nothing else does. */
  readonly said?: Extent;
}

/** Undefined if nothing says. */
export function extentOf({ command, checkpoint, permitted, planDeletes, said }: Evidence): Extent | undefined {
  const verdict = (isWhole: boolean): Extent => (isWhole ? "whole" : "part");
  if (command?.mode === "apply") return "part";
  if (permitted) return "whole";
  if (command?.mode === "destroy")
    return verdict(command.targets.length === 0 || command.targets.includes(`target ${checkpoint}`));
  const deletes = command?.plan && checkpoint ? planDeletes(command.plan, checkpoint) : undefined;
  return deletes === undefined ? said : verdict(deletes);
}

/** There is something to delete, but only a part of the stack is being destroyed. */
export class PartialDestroy extends Failure {
  constructor(wanted: string, cluster: string) {
    super(
      `The drain will not delete ${wanted}: only a part of the stack is being destroyed or replaced, as with -target, -replace or taint. Nothing was deleted.`,
      [
        "To go on using the cluster, run a plain deploy (after `terraform untaint`, if this step is tainted).",
        "To take it all down, destroy the whole stack, or -target the cluster's cluster_ready checkpoint.",
        `To remove just this part and drain nothing, set ${skipWith(cluster)}, and deploy before you destroy the rest.`,
      ].join("\n"),
    );
  }
}

const permitFile = ({ marker }: SessionInput): string => `.${marker.name}.destroy`;

/** `permit`. It needs no API, and what it writes holds for no other run. */
export async function permit(input: SessionInput): Promise<void> {
  writeFileSync(permitFile(input), readPlan()!.time);
}

/** How much of the stack this run of Terraform destroys. */
export class Destroy {
  constructor(
    private readonly input: SessionInput,
    private extent?: Extent,
  ) {}

  /** For a step that deploys run too, and that holds on to what it has unless this is true. */
  get isKnownWhole(): boolean {
    return (this.extent ?? this.find()) === "whole";
  }

  /** Throws if it cannot be told, as either guess would lose or leave something. */
  async isWhole(): Promise<boolean> {
    const deadline = performance.now() + Math.min(PERMIT_WAIT_MS, this.input.timeoutSeconds * 500);
    while (!this.extent && !this.find() && performance.now() < deadline) await sleep(100);
    if (this.extent) return this.extent === "whole";
    const word = (one: Extent): string => setting(WORD, `${one}:${this.input.cluster}`);
    throw new Failure(
      "Terraform's command cannot be seen from here, so it is not known whether the whole stack is being destroyed. Nothing was deleted.",
      `If it is, run the same command with ${word("whole")}. With -target or -replace, set ${word("part")}.`,
    );
  }

  async requireWhole(wanted: string): Promise<void> {
    if (!(await this.isWhole())) throw new PartialDestroy(wanted, this.input.cluster);
  }

  private find(): Extent | undefined {
    const [plan, terraform, file] = [readPlan(), terraformProcess(), permitFile(this.input)];
    const words = process.env[WORD]?.split(",").map((word) => word.trim());
    return (this.extent = extentOf({
      command: terraform && commandOf(terraform.args),
      checkpoint: plan?.checkpoint,
      permitted: existsSync(file) && readFileSync(file, "utf8") === plan?.time,
      planDeletes: savedPlanDeletes,
      said: (["part", "whole"] as const).find((one) => words?.includes(`${one}:${this.input.cluster}`)),
    }));
  }
}
