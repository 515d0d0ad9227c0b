import { Member, Outline } from "./outline";

/** The JSON form of `order`, which docs/cli.md describes. */
export function toData(outlines: readonly Outline[]): object[] {
  const members = (list: readonly Member[]): object[] =>
    list.map(({ block: { path, address, type, plumbing }, step }) => ({ path, address, type, step, plumbing }));
  return outlines.map(({ stack, chains, unstaged }) => ({
    stack: stack.name,
    dependsOn: stack.needs.map((need) => need.name),
    clusters: chains.map(({ chain, sections }) => ({
      cluster: chain.cluster,
      platform: chain.platform,
      chain: sections.map((section) =>
        "checkpoint" in section
          ? { checkpoint: section.checkpoint.checkpoint, address: section.checkpoint.address }
          : { stage: section.stage, members: members(section.members) },
      ),
    })),
    unstaged: members(unstaged),
  }));
}
