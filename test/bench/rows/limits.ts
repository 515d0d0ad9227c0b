import type { Bench } from "../bench";
import { sideBySide } from "../measure";
import { duration, type Line } from "../report";

const CASES: [what: string, args: string[], refusal: RegExp][] = [
  ["a kubeconfig over 8 MiB", ["kubeconfig", "large"], /is larger than the limit of 8 MiB/],
  ["an alias bomb in a kubeconfig", ["kubeconfig", "bomb"], /expand too far/],
  ["a manifest over 8 MiB", ["manifest", "large"], /yaml is larger than 8 MiB/],
  ["an alias bomb in a manifest", ["manifest", "bomb"], /expand too far/],
  ["values over 8 MiB", ["values", "large"], /exceed 8 MiB/],
  ["values parsed from an alias bomb", ["values", "bomb"], /exceed 8 MiB/],
];

export async function limits(bench: Bench): Promise<Line[]> {
  const contenders = CASES.map(([, args, refusal]) => bench.app("oversized", args, { refusal }).run);
  const medians = await sideBySide(bench.runs(3), contenders);
  return CASES.map(([what], index) => duration(`Synth refuses ${what}`, medians[index].seconds, 2));
}
