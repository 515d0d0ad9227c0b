import { append, byText } from "../../util/collections";
import { Block, Chain, isManaged, Stack, StageName, STAGES } from "../model";
import { boundsOf, Place, Placement } from "../placement";
import { sortBlocks } from "../reach";
import { Phase } from "../relation";

export interface Member {
  readonly block: Block;
  /** From 1. No member waits for one of the same or a higher step. */
  readonly step: number;
}

export type Section =
  { readonly stage: StageName; readonly members: readonly Member[] } | { readonly checkpoint: Block };

/** A stack's blocks by stage, in the order of one phase. Every view prints this. */
export interface Outline {
  readonly stack: Stack;
  readonly chains: readonly { readonly chain: Chain; readonly sections: readonly Section[] }[];
  readonly unstaged: readonly Member[];
  readonly places: ReadonlyMap<Block, Place | undefined>;
}

/** `shown` picks the members; checkpoints are always there. */
export function outline(stack: Stack, phase: Phase, shown: (block: Block) => boolean): Outline {
  const placement = new Placement(stack);
  const blocks = [...stack.blocks.values()].filter((block) => !block.checkpoint && shown(block));
  const places = new Map(blocks.map((block) => [block, placement.placeOf(block)]));
  const key = (chain?: Chain, stage?: StageName): string => `${stage} ${chain?.cluster}`;
  const groups = new Map<string, Block[]>();
  for (const [block, place] of places) append(groups, key(place?.chain, place?.stage), block);

  const depths = depthsIn(stack);
  const inPhase = <T>(items: T[]): T[] => (phase === "deploy" ? items : items.reverse());
  const membersOf = (chain?: Chain, stage?: StageName): Member[] => {
    const group = (groups.get(key(chain, stage)) ?? []).sort(byText((block) => block.path));
    const levels = inPhase([...new Set(group.map((block) => depths.get(block)!))].sort((a, b) => a - b));
    const steps = new Map(levels.map((level, index) => [level, index + 1]));
    return group.map((block) => ({ block, step: steps.get(depths.get(block)!)! })).sort((a, b) => a.step - b.step);
  };

  const chains = [...stack.chains].sort(byText((chain) => chain.cluster)).map((chain) => {
    const sections = STAGES.flatMap((stage): Section[] => {
      const { opens, closes } = boundsOf(chain, stage);
      const members = membersOf(chain, stage);
      const exists = closes !== undefined || (stage === "workloads" && opens !== undefined) || members.length > 0;
      return [...(exists ? [{ stage, members }] : []), ...(closes ? [{ checkpoint: closes }] : [])];
    });
    return { chain, sections: inPhase(sections) };
  });
  return { stack, chains, unstaged: membersOf(), places };
}

/** The longest run of resources that leads to each block. */
function depthsIn(stack: Stack): Map<Block, number> {
  const depths = new Map<Block, number>();
  for (const block of sortBlocks(stack.blocks.values(), ({ needs }) => needs)) {
    if (block.stack !== stack) continue;
    const deepest = block.needs.reduce((most, { to }) => Math.max(most, depths.get(to) ?? 0), 0);
    depths.set(block, deepest + Number(isManaged(block)));
  }
  return depths;
}
