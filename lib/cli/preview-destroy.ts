import { DATA_KINDS, Outcome } from "../protocol/release-input";
import { byText } from "../util/collections";
import { choice, Command, stacksMatching } from "./command";
import { askCluster, readDeployed } from "./deployed";
import { objectLabel, sectionsOf } from "./label";

const HEADINGS: Record<Outcome["action"], string> = {
  block: "These would stop the destroy:",
  delete: "It would delete:",
  suspend: "It would suspend:",
  leave: "It would leave:",
};

export const previewDestroy: Command = {
  usage: "preview-destroy [stack...]",
  summary: "List what a destroy would delete, suspend and leave in the cluster.",
  help: `Reads Terraform's state, asks the live cluster, and changes nothing. It runs the destroy's own checks, and exits with 1
if something would stop the destroy. A stack's name may hold *.

  --format <format>    text (default) or json.`,
  options: { format: { type: "string" } },
  run({ positionals, options, load }) {
    const format = choice(options, "format", ["text", "json"]);
    const stacks = readDeployed(stacksMatching(load(), positionals));
    const outcomes = askCluster<Outcome>("preview-destroy", stacks).sort(byText(label)).sort(dataFirst);
    const failed = outcomes.some(({ action }) => action === "block");
    if (format === "json") return { text: JSON.stringify({ outcomes }, null, 2), failed };
    if (stacks.every(({ steps }) => steps.length === 0)) {
      return { text: "There is nothing to preview: no cluster is deployed, or it has orderingOnly set." };
    }
    const sections = sectionsOf(HEADINGS, (action) =>
      outcomes.filter((one) => one.action === action).map((one) => `  ${label(one)}: ${one.reason}`),
    );
    return {
      text: sections.join("\n\n") || "A destroy would delete nothing in the cluster but its own records.",
      failed,
    };
  },
};

/** Claims and volumes, and what may hold them, are what a reader must not miss. */
function dataFirst(a: Outcome, b: Outcome): number {
  const rank = ({ kind = "" }: Outcome): number => [...DATA_KINDS, kind].indexOf(kind);
  return rank(a) - rank(b);
}

function label(outcome: Outcome): string {
  return outcome.kind ? objectLabel(outcome) : `Stack ${outcome.stack}`;
}
