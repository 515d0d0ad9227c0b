import { findCycle } from "../inspect/cycle";
import { describeCycle, label } from "../inspect/explain";
import { InspectError } from "../inspect/model";
import { findTraps } from "../inspect/traps";
import { Acceptance, Finding, isTrap, Trap } from "../inspect/traps/trap";
import { choice, Command, stacksMatching } from "./command";

export const check: Command = {
  usage: "check [stack...]",
  summary: "Find cycles and traps, in any synthesized stack.",
  help: `Exits with 1 if a stack has a dependency cycle, or a trap that is not accepted.
A stack's name may hold *. Default: every stack.

Options:
  --accept <trap>[:<where>]=<reason>
                       Accept a trap everywhere, or at or below a construct path or an address. Repeatable.
  --format <format>    text (default) or json.

Traps:
${Object.values(Trap)
  .map((trap) => `  ${trap}`)
  .join("\n")}`,
  options: { accept: { type: "string", multiple: true }, format: { type: "string" } },
  run({ positionals, options, load }) {
    const format = choice(options, "format", ["text", "json"]);
    const accepted = [options.accept ?? []].flat().map((flag) => parseAcceptance(String(flag)));
    const graph = load();
    const stacks = stacksMatching(graph, positionals);
    const cycles = stacks.flatMap((stack) => {
      const cycle = findCycle(stack);
      return cycle ? { stack: stack.name, message: describeCycle(cycle) } : [];
    });
    const findings = findTraps(graph, accepted).filter((finding) => stacks.includes(finding.block.stack));
    const open = findings.filter((finding) => finding.accepted === undefined);
    const problems = cycles.length + open.length;
    if (format === "json") {
      return { text: JSON.stringify({ cycles, findings: findings.map(toJson) }, undefined, 2), failed: problems > 0 };
    }

    const waived = findings.filter((finding) => finding.accepted !== undefined);
    const paragraphs = [
      ...cycles.map(({ stack, message }) => `error in the stack ${stack}: ${message}`),
      ...open.map(toText),
      waived.map(({ trap, block, accepted: reason }) => `accepted ${trap}: ${block.path}: ${reason}`).join("\n"),
      `${count(problems, "problem")} in ${count(stacks.length, "stack")}${waived.length > 0 ? `; ${waived.length} accepted` : ""}.`,
    ];
    return { text: paragraphs.filter(Boolean).join("\n\n"), failed: problems > 0 };
  },
};

function parseAcceptance(flag: string): Acceptance {
  const [, trap, path = "", reason = ""] = /^([^:=]*)(?::([^=]+))?(?:=(.*))?$/s.exec(flag) ?? [];
  if (!isTrap(trap)) {
    throw new InspectError(`--accept "${flag}" names no trap. Use one of ${Object.values(Trap).join(", ")}.`);
  }
  if (reason.trim() === "")
    throw new InspectError(`--accept "${flag}" gives no reason. Add "=" and why it does no harm.`);
  return { trap, path, providers: [], reason };
}

function toText({ severity, trap, block, problem, remedy }: Finding): string {
  return [
    `${severity} ${trap}: ${label(block)}`,
    `  ${problem}`,
    `  Remedy: ${remedy}`,
    `  Accept: --accept "${trap}:${block.path}=<reason>"`,
  ].join("\n");
}

function toJson({ block, ...finding }: Finding): object {
  return { stack: block.stack.name, path: block.path, address: block.address, ...finding };
}

function count(amount: number, noun: string): string {
  return `${amount === 0 ? "No" : amount} ${noun}${amount === 1 ? "" : "s"}`;
}
