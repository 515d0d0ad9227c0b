import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Each stack's Terraform JSON, by name. */
export type Configs = Record<string, any>;

/** What an example synthesizes, as its snapshot in a checkout has it. examples.test.ts keeps those true. */
export function snapshotOf(example: string, checkout = join(__dirname, "../..")): Configs {
  const snapshot = readFileSync(join(checkout, "test/examples/snapshots", `${example}.snap.txt`), "utf8");
  const stacks = [...snapshot.matchAll(/^# Testing\.synth\((.*)\)\n\n([^]*?^\})/gm)];
  return Object.fromEntries(stacks.map(([, stack, json]) => [stack, JSON.parse(json)]));
}
