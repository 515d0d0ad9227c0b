import { typeOf } from "../explain";
import { Phase } from "../relation";
import { localPath } from "./names";
import { Member, Outline } from "./outline";

const WIDEST_COLUMN = 60;

export function toTerminal(outlines: readonly Outline[], phase: Phase): string {
  const stacks = outlines.map(({ stack, chains, unstaged }) => {
    const peers = outlines.map((other) => other.stack);
    const earlier = phase === "deploy" ? stack.needs : peers.filter((other) => other.needs.includes(stack));
    const after = earlier.length > 0 ? `, after ${earlier.map((other) => other.name).join(", ")}` : "";
    return [
      `${phase === "deploy" ? "Deploy" : "Destroy"} stack ${stack.name}${after}`,
      ...chains.flatMap(({ chain, sections }) => [
        `  Cluster ${chain.cluster} (${chain.platform})`,
        ...sections.flatMap((section) =>
          "checkpoint" in section
            ? [`    == checkpoint ${section.checkpoint.checkpoint} ==`]
            : [`    stage ${section.stage}${section.members.length > 0 ? "" : " (empty)"}`, ...rows(section.members)],
        ),
      ]),
      ...(unstaged.length > 0 ? ["  In no stage", ...rows(unstaged)] : []),
    ].join("\n");
  });
  return stacks.join("\n\n");
}

function rows(members: readonly Member[]): string[] {
  const width = members.reduce((most, { block }) => Math.max(most, localPath(block).length), 0);
  return members.map(({ block, step }, index) => {
    const number = members[index - 1]?.step === step ? "" : `${step}.`;
    const note = block.plumbing ? `(${block.plumbing})` : typeOf(block);
    return `     ${number.padStart(3)} ${localPath(block).padEnd(Math.min(width, WIDEST_COLUMN))}  ${note}`;
  });
}
