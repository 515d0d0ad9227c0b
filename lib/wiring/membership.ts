import { IConstruct } from "constructs";
import type { Chain } from "../model/chain";
import { Checkpoint } from "../model/checkpoint";
import { isOrdered } from "../model/member";
import { STAGES } from "../model/names";
import { isSameStage, placementOf, Position } from "../model/placement";
import { Segment } from "../model/segment";
import { dependencyBehind, Element } from "../terraform/elements";
import { fail } from "../util/errors";

interface Inherited {
  readonly explicit?: { readonly stage: Position; readonly by: IConstruct };
  readonly fallback?: Position;
}

/** Which stage each construct of an app is in. */
export class Membership {
  private readonly stages = new Map<IConstruct, Position>();
  private readonly members = new Map<Chain, Element[][]>();

  public constructor(root: IConstruct) {
    this.visit(root, {});
  }

  public stageOf(construct: IConstruct): Position | undefined {
    return this.stages.get(construct);
  }

  /** A cluster's members by stage index. */
  public of(chain: Chain): Element[][] {
    if (!this.members.has(chain)) {
      this.members.set(
        chain,
        STAGES.map(() => []),
      );
    }
    return this.members.get(chain)!;
  }

  public add(element: Element, stage: Position): void {
    this.stages.set(element, stage);
    placementOf(element).wired = stage;
    this.of(stage._chain)[stage._index].push(element);
  }

  private visit(construct: IConstruct, inherited: Inherited): void {
    const placement = placementOf(construct);
    if (placement.unstaged) return;

    let { explicit } = inherited;
    if (placement.explicit && explicit && !isSameStage(placement.explicit, explicit.stage)) {
      const problem = `It is in ${placement.explicit}, but lies below ${explicit.by.node.path}, which is in ${explicit.stage}.`;
      fail(construct, problem, "Add only one of them to a stage, or add the others one by one.");
    }
    if (placement.explicit) explicit = { stage: placement.explicit, by: construct };
    if (placement.default && explicit && placement.default._chain !== explicit.stage._chain) {
      const problem = `It belongs to ${placement.default._chain.cluster.node.path}, but is in ${explicit.stage}.`;
      fail(construct, problem, "Use a stage of its own cluster.");
    }

    // Depending on a checkpoint counts for more than a default, but only within the same cluster.
    const after = stagesAfterCheckpoints(construct);
    const usual = placement.default ?? inherited.fallback;
    const fallback = usual ? (after.find((stage) => stage._chain === usual._chain) ?? usual) : after[0];
    const stage = explicit?.stage ?? fallback;
    if (stage && isOrdered(construct)) this.add(construct, stage);
    else if (stage) this.stages.set(construct, stage);
    if (isOrdered(construct) && !explicit && !usual) {
      for (const other of after.slice(1)) this.of(other._chain)[other._index].push(construct);
    }

    for (const child of construct.node.children) this.visit(child, { explicit, fallback });
  }
}

/** For each cluster, the stage after the last of its checkpoints that a construct depends on. */
function stagesAfterCheckpoints(construct: IConstruct): Position[] {
  const named = isOrdered(construct) ? (construct.dependsOn ?? []).map(dependencyBehind) : [];
  const checkpoints = [...named, ...construct.node.dependencies].filter((item) => item instanceof Checkpoint);
  const last = new Map<Chain, number>();
  for (const { _chain, _index } of checkpoints) last.set(_chain, Math.max(_index, last.get(_chain) ?? 0));
  return [...last].map(([chain, index]) => Segment.of(chain, chain.homeStack).stages[STAGES[index + 1]]);
}
