import { findCycle } from "../inspect/cycle";
import { describeCycle } from "../inspect/explain";
import { Block, InspectError, isManaged } from "../inspect/model";
import { Phase } from "../inspect/relation";
import { toData } from "../inspect/views/data";
import { toMermaid } from "../inspect/views/mermaid";
import { outline, Outline } from "../inspect/views/outline";
import { toTerminal } from "../inspect/views/terminal";
import { choice, Command, stacksMatching } from "./command";

export const order: Command = {
  usage: "order [stack...]",
  summary: "The stages and their members, for deploy and destroy.",
  help: `Prints each cluster's stages, checkpoints and members. Members that share a number do not wait for each other.
A stack's name may hold *. Default: every stack.

Options:
  --format <format>    text (default), mermaid or json.
  --phase <phase>      deploy or destroy. Default: both, or deploy for mermaid.
  --plumbing           Show the library's own probes, guards and markers too.
  --compact            For mermaid: one name for each top-level construct, and no empty stages.`,
  options: {
    format: { type: "string" },
    phase: { type: "string" },
    plumbing: { type: "boolean" },
    compact: { type: "boolean" },
  },
  run({ positionals, options, load }) {
    const format = choice(options, "format", ["text", "mermaid", "json"]);
    const phase = choice(options, "phase", ["deploy", "destroy"]);
    if (options.compact && format !== "mermaid") throw new InspectError("--compact needs --format mermaid.");
    const stacks = stacksMatching(load(), positionals);
    for (const stack of stacks) {
      const cycle = findCycle(stack);
      if (cycle) return { text: `The stack ${stack.name} has no order. ${describeCycle(cycle)}`, failed: true };
    }

    const shown = (block: Block): boolean => isManaged(block) && (!block.plumbing || options.plumbing === true);
    const outlines = (of: Phase): Outline[] =>
      (of === "deploy" ? stacks : stacks.toReversed()).map((stack) => outline(stack, of, shown));
    if (format === "mermaid") return { text: toMermaid(outlines(phase), phase, options.compact === true) };
    const phases: Phase[] = options.phase ? [phase] : ["deploy", "destroy"];
    if (format === "text") return { text: phases.map((of) => toTerminal(outlines(of), of)).join("\n\n") };
    return { text: JSON.stringify(Object.fromEntries(phases.map((of) => [of, toData(outlines(of))])), undefined, 2) };
  },
};
