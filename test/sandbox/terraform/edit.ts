import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Stack } from "../../../lib/rehearsal/sandbox/terraform/stack";

/** Edits each synthesized resource of a type, until the next synth. A control takes a remedy away with it. */
export function editResources(stack: Stack, type: string, edit: (block: any) => void): void {
  const { config } = stack;
  Object.values(config.resource[type]).forEach(edit);
  writeFileSync(join(stack.dir, "cdk.tf.json"), JSON.stringify(config));
}
