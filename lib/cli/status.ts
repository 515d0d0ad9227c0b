import type { FieldDrift, Finding } from "../protocol/status";
import { byText } from "../util/collections";
import { choice, Command, stacksMatching } from "./command";
import { askCluster, readDeployed } from "./deployed";
import { objectLabel, sectionsOf } from "./label";

const HEADINGS: Record<Finding["state"], string> = {
  stuck: "Releases that are stuck, or still being deployed:",
  deleted: "Deleted:",
  edited: "Edited:",
  unknown: "Cannot be compared:",
  kept: "Kept:",
};
const NOTHING = "No cluster is deployed, or it has orderingOnly set.";
const MAX_VALUE = 120;

export const status: Command = {
  usage: "status [stack...]",
  summary: "Compare the cluster with what was deployed.",
  help: `Lists objects that were edited or deleted by hand, stuck releases, and what was kept. It changes nothing, and exits
with 1 on anything but a kept object. A stack's name may hold *.

  --format <format>    text (default) or json.`,
  options: { format: { type: "string" } },
  run({ positionals, options, load }) {
    const format = choice(options, "format", ["text", "json"]);
    const stacks = readDeployed(stacksMatching(load(), positionals));
    const findings = askCluster<Finding>("status", stacks).sort(byText(objectLabel));
    const failed = findings.some(({ state }) => state !== "kept");
    if (format === "json") return { text: JSON.stringify({ findings }, null, 2), failed };
    if (stacks.every(({ steps }) => steps.length === 0)) return { text: NOTHING };
    const sections = sectionsOf(HEADINGS, (state) => findings.filter((one) => one.state === state).flatMap(linesOf));
    const verdict = failed ? remedyFor(findings) : "The cluster is as it was deployed.";
    return { text: [...sections, verdict].join("\n\n"), failed };
  },
};

export const repair: Command = {
  usage: "repair [stack...]",
  summary: "Have the next deploy set back what was edited or deleted by hand.",
  help: `Leaves a request in each stack's own ConfigMap in the cluster, and changes nothing else. The next deploy then repairs
what \`status\` lists, and deletes nothing for it. A stack's name may hold *.`,
  options: {},
  run({ positionals, load }) {
    const stacks = new Set(askCluster<string>("repair", readDeployed(stacksMatching(load(), positionals))));
    return { text: stacks.size > 0 ? `The next deploy of ${[...stacks].join(", ")} repairs drift.` : NOTHING };
  },
};

function remedyFor(findings: Finding[]): string {
  const repairing = "To undo changes that were made by hand, run `kube-lifecycle repair`, and deploy.";
  const isStuck = findings.some(({ state }) => state === "stuck");
  return isStuck ? `If a deploy failed or was cut off, run it again.\n${repairing}` : repairing;
}

function linesOf(finding: Finding): string[] {
  const { construct, stack, note, fields = [] } = finding;
  return [`  ${objectLabel(finding)} (${construct ?? stack})${note ? `: ${note}` : ""}`, ...fields.map(lineOf)];
}

function lineOf({ field, deployed, live, hidden }: FieldDrift): string {
  const shown = (value: unknown): string => {
    const text = JSON.stringify(value) ?? "absent";
    return text.length > MAX_VALUE ? `${text.slice(0, MAX_VALUE)}…` : text;
  };
  return `    ${field}: ${hidden ? "differs, and may be secret" : `${shown(live)}, but was deployed as ${shown(deployed)}`}`;
}
