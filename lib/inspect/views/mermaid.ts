import { Chain } from "../model";
import { Phase } from "../relation";
import { localPath, Member, Outline } from "./outline";

const COMPACT_LINE = 48;

/** A flowchart with a box for each stage and a hexagon for each checkpoint. */
export function toMermaid(outlines: readonly Outline[], phase: Phase, compact: boolean): string {
  const lines = ["flowchart LR"];
  const names = (members: readonly Member[], chain?: Chain): string[] =>
    compact ? wrap(fold(members, chain)) : members.map(({ block }) => localPath(block));
  const box = (id: string, title: string, rows: readonly string[]): string =>
    `    ${id}["${[`<b>${escape(title)}</b>`, ...rows.map(escape)].join("<br/>")}"]`;

  outlines.forEach(({ stack, chains, unstaged }, s) => {
    lines.push(`  subgraph s${s}["stack ${escape(stack.name)}"]`, "    direction TB");
    chains.forEach(({ chain, sections }, c) => {
      const prefix = chains.length > 1 ? `${chain.cluster}: ` : "";
      const shown = sections.filter((section) => !compact || "checkpoint" in section || section.members.length > 0);
      const ids = shown.map((section) => {
        const id = `s${s}c${c}_${"checkpoint" in section ? `${section.checkpoint.checkpoint}_passed` : section.stage}`;
        if ("checkpoint" in section) lines.push(`    ${id}{{"checkpoint ${section.checkpoint.checkpoint}"}}`);
        else lines.push(box(id, prefix + section.stage, names(section.members, chain)));
        return id;
      });
      if (ids.length > 1) lines.push(`    ${ids.join(" --> ")}`);
    });
    if (unstaged.length > 0) lines.push(box(`s${s}_unstaged`, "no stage", names(unstaged)));
    lines.push("  end");
  });
  const stacks = outlines.map(({ stack }) => stack);
  stacks.forEach((stack, s) => {
    for (const need of stack.needs.map((other) => stacks.indexOf(other)).filter((index) => index >= 0)) {
      lines.push(phase === "deploy" ? `  s${need} --> s${s}` : `  s${s} --> s${need}`);
    }
  });
  return lines.join("\n");
}

/** One name for each child of the stack, or of the cluster's own construct. */
function fold(members: readonly Member[], chain?: Chain): string[] {
  const checkpoint = chain?.checkpoints.find((block) => block !== undefined);
  const own = checkpoint ? localPath(checkpoint).split("/") : [];
  const names = members.map(({ block }) => {
    const parts = localPath(block).split("/");
    return parts.find((part, index) => part !== own[index]) ?? parts[parts.length - 1];
  });
  return [...new Set(names)];
}

function wrap(names: readonly string[]): string[] {
  const rows: string[] = [];
  for (const name of names) {
    const longer = `${rows.at(-1)}, ${name}`;
    if (rows.length > 0 && longer.length <= COMPACT_LINE) rows[rows.length - 1] = longer;
    else rows.push(name);
  }
  return rows;
}

/** A construct ID may hold what Mermaid would read as markup. */
function escape(text: string): string {
  return text.replace(/["#&<>`\n]/g, (char) => `#${char.charCodeAt(0)};`);
}
