import { byText } from "../../util/collections";
import { typeOf } from "../explain";
import { Block, isManaged, Stack } from "../model";
import { boundsOf, Place } from "../placement";
import { precedence, Precedes, walk } from "../reach";
import { shortNames } from "./names";
import { Member, Outline, outline } from "./outline";
import { reduce } from "./reduction";

/**
 * The order as text that changes exactly when the order does. A member's place under a stage stands for its edges to
 * the checkpoints around it, and `<-` lists what else it waits for, less what those imply.
 */
export function toSnapshot(stacks: readonly Stack[], withPlumbing: boolean): string {
  return stacks.map((stack) => new StackSnapshot(stack, withPlumbing).lines().join("\n")).join("\n\n");
}

/** The members of one stage, less its plumbing. */
interface Group {
  readonly name: string;
  readonly blocks: readonly Block[];
}

class StackSnapshot {
  private readonly outline: Outline;
  private readonly needs: Map<Block, Block[]>;
  private readonly precedes: Precedes;
  private readonly nameOf: (block: Block) => string;
  private readonly groups = new Map<Block, Group>();

  public constructor(
    private readonly stack: Stack,
    withPlumbing: boolean,
  ) {
    const blocks = [...stack.blocks.values()];
    // A data source has a place in the order only when it waits for something.
    const waiting = walk(blocks.filter(isManaged), "neededBy", (edge) => edge.from.stack === stack);
    const ordered = blocks.filter((block) => isManaged(block) || (block.kind === "data" && waiting.has(block)));
    const visible = new Set(ordered.filter((block) => withPlumbing || !block.plumbing));
    this.outline = outline(stack, "deploy", (block) => visible.has(block));
    this.needs = reduce(stack, [...visible]);
    this.precedes = precedence(blocks, visible);
    this.nameOf = shortNames(stack, [...visible]);
    for (const { chain, sections } of this.outline.chains) {
      for (const section of sections.filter((item) => "stage" in item)) {
        const name = stack.chains.length > 1 ? `${section.stage} of ${chain.cluster}` : section.stage;
        const group = { name, blocks: section.members.map(({ block }) => block).filter((block) => !block.plumbing) };
        for (const block of group.blocks) this.groups.set(block, group);
      }
    }
  }

  public lines(): string[] {
    const { chains, unstaged } = this.outline;
    const earlier = earlierStacks(this.stack).map((stack) => stack.name);
    return [
      line(`stack ${this.stack.name}`, earlier),
      ...chains.flatMap(({ chain: { cluster, checkpoints }, sections }) => [
        `  cluster ${cluster}`,
        ...sections.flatMap((section) =>
          "stage" in section
            ? [`    stage ${section.stage}`, ...this.members(section.members, "      ")]
            : this.checkpoint(section.checkpoint, checkpoints[checkpoints.indexOf(section.checkpoint) - 1]),
        ),
      ]),
      ...(unstaged.length > 0 ? ["  no stage", ...this.members(unstaged, "    ")] : []),
    ];
  }

  private members(members: readonly Member[], indent: string): string[] {
    const blocks = members.map(({ block }) => block);
    return blocks.sort(byText((block) => `${block.plumbing ? 1 : 0}${this.nameOf(block)}`)).map((block) => {
      const place = this.outline.places.get(block);
      const opens = place && boundsOf(place.chain, place.stage).opens;
      const needs = this.needs.get(block)!.filter((need) => need !== opens);
      if (block.plumbing) return line(indent + this.nameOf(block), this.byStage(block, needs), place);
      return line(`${indent}${this.nameOf(block)} (${typeOf(block)})`, needs.map(this.nameOf), place);
    });
  }

  /** Plumbing often waits for a whole stage, and saying so keeps its line the same as members come and go. */
  private byStage(block: Block, needs: readonly Block[]): string[] {
    const touched = new Set(needs.flatMap((need) => this.groups.get(need) ?? []));
    const whole = [...touched].filter((group) => group.blocks.every((member) => this.precedes(member, block)));
    const rest = needs.filter((need) => !whole.includes(this.groups.get(need)!));
    return [...whole.map((group) => `all of ${group.name}`), ...rest.map(this.nameOf)];
  }

  private checkpoint(checkpoint: Block, previous: Block | undefined): string {
    const others = this.needs.get(checkpoint)!.filter((need) => {
      const place = this.outline.places.get(need);
      return need !== previous && !(place && boundsOf(place.chain, place.stage).closes === checkpoint);
    });
    const notAfter = previous && !this.precedes(previous, checkpoint) ? previous : undefined;
    return line(`    checkpoint ${checkpoint.checkpoint}`, others.map(this.nameOf), { notAfter });
  }
}

function line(head: string, needs: string[], faults: Pick<Place, "notAfter" | "notBefore"> = {}): string {
  const parts = [
    head,
    needs.length > 0 && `<- ${needs.sort().join(", ")}`,
    faults.notAfter && `!! not after checkpoint ${faults.notAfter.checkpoint}`,
    faults.notBefore && `!! not before checkpoint ${faults.notBefore.checkpoint}`,
  ];
  return parts.filter(Boolean).join(" ");
}

/** The stacks that it depends on, less those that another of them implies. */
function earlierStacks(stack: Stack): Stack[] {
  const implied = new Set(stack.needs.flatMap((need) => need.needs));
  for (const need of implied) for (const further of need.needs) implied.add(further);
  return stack.needs.filter((need) => !implied.has(need));
}
