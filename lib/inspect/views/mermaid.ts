import { Chain } from "../model";
import { Phase } from "../relation";
import { localPath } from "./names";
import { Member, Outline, Section } from "./outline";

const COMPACT_LINE = 48;

/** A flowchart with a box for each stage and a hexagon for each checkpoint. */
export function toMermaid(outlines: readonly Outline[], phase: Phase, compact: boolean): string {
  const lines = outlines.flatMap(({ stack, chains, unstaged }, s) => [
    `  subgraph s${s}["stack ${escape(stack.name)}"]`,
    "    direction TB",
    ...chains.flatMap(({ chain, sections }, c) => drawChain(`s${s}c${c}`, chain, sections, compact)),
    ...(unstaged.length > 0 ? [box(`s${s}_unstaged`, "no stage", rows(unstaged, compact))] : []),
    "  end",
  ]);
  const stacks = outlines.map(({ stack }) => stack);
  const links = stacks.flatMap((stack, s) =>
    stack.needs
      .map((other) => stacks.indexOf(other))
      .filter((need) => need >= 0)
      .map((need) => (phase === "deploy" ? `  s${need} --> s${s}` : `  s${s} --> s${need}`)),
  );
  return ["flowchart LR", ...lines, ...links].join("\n");
}

/** When compact, the checkpoints between two boxes become the label of the arrow. */
function drawChain(prefix: string, chain: Chain, sections: readonly Section[], compact: boolean): string[] {
  const shown = sections.filter((section) => !compact || "checkpoint" in section || section.members.length > 0);
  const nodes: string[] = [];
  const arrows: string[] = [];
  let previous: string | undefined;
  let passed: string[] = [];
  for (const [index, section] of shown.entries()) {
    const name = "stage" in section ? section.stage : section.checkpoint.checkpoint!;
    const id = `${prefix}_${name}${"stage" in section ? "" : "_passed"}`;
    if ("stage" in section) {
      const title = chain.stack.chains.length > 1 ? `${chain.cluster}: ${name}` : name;
      nodes.push(box(id, title, rows(section.members, compact, chain)));
    } else if (compact && previous && index < shown.length - 1) {
      passed.push(name);
      continue;
    } else {
      nodes.push(`    ${id}{{"checkpoint ${name}"}}`);
    }
    const label = passed.length > 0 ? `|"checkpoint${passed.length > 1 ? "s" : ""} ${passed.join(", ")}"|` : "";
    if (previous) arrows.push(`    ${previous} -->${label} ${id}`);
    [previous, passed] = [id, []];
  }
  return [...nodes, ...arrows];
}

function box(id: string, title: string, lines: readonly string[]): string {
  return `    ${id}["${[`<b>${escape(title)}</b>`, ...lines.map(escape)].join("<br/>")}"]`;
}

function rows(members: readonly Member[], compact: boolean, chain?: Chain): string[] {
  return compact ? wrap(fold(members, chain)) : members.map(({ block }) => localPath(block));
}

/** One name for each child of the stack, or of the cluster's own construct. */
function fold(members: readonly Member[], chain?: Chain): string[] {
  const checkpoint = chain?.checkpoints.find((block) => block !== undefined);
  const own = checkpoint ? localPath(checkpoint).split("/") : [];
  const names = members.map(({ block }) => {
    const name = localPath(block)
      .split("/")
      .find((part, index) => part !== own[index]);
    return name === undefined || name === "resource" ? block.type : name;
  });
  return [...new Set(names)];
}

function wrap(names: readonly string[]): string[] {
  const lines: string[] = [];
  for (const name of names) {
    const longer = `${lines.at(-1)}, ${name}`;
    if (lines.length > 0 && longer.length <= COMPACT_LINE) lines[lines.length - 1] = longer;
    else lines.push(name);
  }
  return lines;
}

/** A construct ID may hold what Mermaid would read as markup. */
function escape(text: string): string {
  return text.replace(/["#&<>`\n]/g, (char) => `#${char.charCodeAt(0)};`);
}
