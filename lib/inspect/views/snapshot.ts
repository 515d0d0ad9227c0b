import { typeOf } from "../explain";
import { byText } from "../json";
import { Block, isConduit, isManaged, Stack } from "../model";
import { boundsOf, Place } from "../placement";
import { precedence, walk } from "../reach";
import { localPath, Member, outline } from "./outline";
import { reduce } from "./reduction";

/**
 * The order as text that changes exactly when the order does. A member's place under a stage stands for its edges to
 * the checkpoints around it, and `<-` lists what else it waits for, less what those imply.
 */
export function toSnapshot(stacks: readonly Stack[]): string {
  return stacks.map(describeStack).join("\n\n");
}

function describeStack(stack: Stack): string {
  const blocks = [...stack.blocks.values()];
  // A data source has a place in the order only when it waits for something.
  const waiting = walk(blocks.filter(isManaged), "neededBy", (edge) => edge.from.stack === stack);
  const visible = new Set(
    blocks.filter((block) => isManaged(block) || (block.kind === "data" && !isConduit(block) && waiting.has(block))),
  );
  const { chains, unstaged, places } = outline(stack, "deploy", (block) => visible.has(block));
  const needs = reduce(stack, [...visible]);
  const stages = chains.flatMap(({ sections }) => sections.flatMap((section) => ("stage" in section ? section : [])));
  const ordinary = new Map(
    stages.map((stage) => [stage, stage.members.map(({ block }) => block).filter((block) => !block.plumbing)]),
  );
  const precedes = precedence(blocks, visible);

  const stageOf = new Map([...ordinary].flatMap(([stage, members]) => members.map((block) => [block, stage] as const)));
  /** Plumbing often waits for a whole stage, and saying so keeps its line the same as members come and go. */
  const nameNeeds = (block: Block, needed: readonly Block[]): string[] => {
    const touched = block.plumbing ? new Set(needed.flatMap((need) => stageOf.get(need) ?? [])) : [];
    const whole = new Set(
      [...touched].filter((stage) => ordinary.get(stage)!.every((member) => precedes(member, block))),
    );
    const rest = needed.filter((need) => !whole.has(stageOf.get(need)!));
    const prefix = (stage: (typeof stages)[number]): string =>
      chains.length > 1 ? `${places.get(stage.members[0].block)!.chain.cluster} ` : "";
    return [...[...whole].map((stage) => `all of ${prefix(stage)}${stage.stage}`).sort(), ...rest.map(nameOf).sort()];
  };
  const line = (head: string, needed: readonly string[], faults: readonly string[]): string =>
    [head, ...(needed.length > 0 ? [`<- ${needed.join(", ")}`] : []), ...faults].join(" ");

  const memberLines = (members: readonly Member[]): string[] => {
    const sorted = members
      .map(({ block }) => block)
      .sort(byText((block) => `${Number(!!block.plumbing)}${nameOf(block)}`));
    return sorted.map((block) => {
      const place = places.get(block);
      const opens = place && boundsOf(place.chain, place.stage).opens;
      const head = block.plumbing ? nameOf(block) : `${nameOf(block)} (${typeOf(block)})`;
      return line(
        `      ${head}`,
        nameNeeds(
          block,
          needs.get(block)!.filter((need) => need !== opens),
        ),
        faultsOf(place),
      );
    });
  };
  const checkpointLine = (checkpoint: Block, previous: Block | undefined): string => {
    const isMember = (need: Block): boolean => {
      const place = places.get(need);
      return place !== undefined && boundsOf(place.chain, place.stage).closes === checkpoint;
    };
    const others = needs.get(checkpoint)!.filter((need) => need !== previous && !isMember(need));
    const faults =
      previous && !precedes(previous, checkpoint) ? [`!! not after checkpoint ${previous.checkpoint}`] : [];
    return line(`    checkpoint ${checkpoint.checkpoint}`, others.map(nameOf).sort(), faults);
  };

  const after = earlierStacks(stack).map((need) => need.name);
  return [
    line(`stack ${stack.name}`, after.sort(), []),
    ...chains.flatMap(({ chain, sections }) => [
      `  cluster ${chain.cluster}`,
      ...sections.flatMap((section) =>
        "stage" in section
          ? [`    stage ${section.stage}`, ...memberLines(section.members)]
          : checkpointLine(section.checkpoint, chain.checkpoints[chain.checkpoints.indexOf(section.checkpoint) - 1]),
      ),
    ]),
    ...(unstaged.length > 0 ? ["  no stage", ...memberLines(unstaged).map((text) => text.slice(2))] : []),
  ].join("\n");
}

function faultsOf(place: Place | undefined): string[] {
  return [
    ...(place?.notAfter ? [`!! not after checkpoint ${place.notAfter.checkpoint}`] : []),
    ...(place?.notBefore ? [`!! not before checkpoint ${place.notBefore.checkpoint}`] : []),
  ];
}

function nameOf(block: Block): string {
  return block.plumbing
    ? `[${localPath(block).replace(/[-_]?\b[0-9a-f]{8}\b|_[0-9a-f]{8}$/gi, "")}]`
    : localPath(block);
}

/** The stacks that it depends on, less those that another of them implies. */
function earlierStacks(stack: Stack): Stack[] {
  const implied = new Set(stack.needs.flatMap((need) => need.needs));
  for (const need of implied) for (const further of need.needs) implied.add(further);
  return stack.needs.filter((need) => !implied.has(need));
}
