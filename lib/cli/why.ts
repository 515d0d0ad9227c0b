import { precedence } from "../inspect/reach";
import { judgeOrder } from "../inspect/relation";
import { select } from "../inspect/select";
import { choice, Command } from "./command";

export const why: Command = {
  usage: "why <A> <B>",
  summary: "The path that orders two resources.",
  help: `Prints the path that orders A and B, whichever comes first. Exits with 1 if nothing orders them.
Each is a construct path, a Terraform address, or stack:address. A construct stands for all its resources.

Options:
  --phase <phase>      deploy (default) or destroy.`,
  options: { phase: { type: "string" } },
  arity: 2,
  run({ positionals, options, load }) {
    const phase = choice(options, "phase", ["deploy", "destroy"]);
    const graph = load();
    const [a, b] = positionals.map((name) => select(graph, name));
    const verdicts = [judgeOrder(graph, a, b, phase), judgeOrder(graph, b, a, phase)];
    const ordered = verdicts.find((verdict) => verdict.holds);
    if (ordered) return { text: ordered.explanation };

    const precedes = precedence(graph.blocks, [...a, ...b]);
    const partly = a.some((x) => b.some((y) => precedes(x, y) || precedes(y, x)));
    const lead = partly ? `Only some resources of ${positionals.join(" and ")} are in this order. ` : "";
    return { text: lead + verdicts[0].explanation, failed: true };
  },
};
