import type { RunResult } from "./run";

export interface Change {
  readonly address: string;
  readonly action: "create" | "update" | "replace" | "delete" | "read" | "forget";
}

export interface PlanResult extends RunResult {
  /** Terraform's own verdict: nothing to change, outputs included. */
  readonly empty: boolean;
  readonly changes: Change[];
  /** The addresses that will be imported. */
  readonly imports: string[];
}

const ACTIONS: [RegExp, Change["action"]][] = [
  [/^will be created/, "create"],
  [/^will be updated/, "update"],
  [/be replaced/, "replace"],
  [/^will be destroyed/, "delete"],
  [/^will be read/, "read"],
  [/^will no longer be managed|^will be removed from/, "forget"],
];
// That of a resource which is forgotten has one space less.
const HEADING = /^ {1,2}# ([\w.-]+(?:\[.*\][\w.-]*)?)(?: \(deposed object \w+\))? ((?:will|must|is|has) .*)$/;

/** Reads the output of `plan -detailed-exitcode`. Asking for JSON would start every provider a second time. */
export function parsePlan(result: RunResult): PlanResult {
  const changes: Change[] = [];
  const imports: string[] = [];
  let address = "";
  for (const line of result.stdout.split("\n")) {
    const heading = HEADING.exec(line);
    if (heading) {
      address = heading[1];
      const action = ACTIONS.find(([pattern]) => pattern.test(heading[2]))?.[1];
      if (action) changes.push({ address, action });
    }
    if (heading?.[2] === "will be imported" || line.startsWith("  # (imported from ")) imports.push(address);
  }

  // A change of wording must not make changes vanish, so the totals have to agree with Terraform's.
  const count = (...actions: string[]) => changes.filter(({ action }) => actions.includes(action)).length;
  const totals = `${count("create", "replace")} to add, ${count("update")} to change, ${count("delete", "replace")} to destroy`;
  const expected = `Plan: ${imports.length > 0 ? `${imports.length} to import, ` : ""}${totals}`;
  const summary = /^Plan: .*/m.exec(result.stdout)?.[0];
  if (summary && !summary.startsWith(expected)) throw new Error(`Read "${expected}" from:\n${result.stdout}`);

  return {
    ...result,
    exitCode: result.exitCode === 2 ? 0 : result.exitCode,
    empty: result.exitCode === 0,
    changes,
    imports,
  };
}
