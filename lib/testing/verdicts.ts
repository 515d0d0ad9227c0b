import { blockPathOf } from "../inspect/constructs";
import { describePath, label } from "../inspect/explain";
import { Block, Chain, InspectError, Stack, StageName, STAGES } from "../inspect/model";
import { boundsOf, Placement } from "../inspect/placement";
import { pathBetween } from "../inspect/reach";
import { judgeOrder, Phase, Verdict } from "../inspect/relation";
import { below, select } from "../inspect/select";
import type { Stage, Stages } from "../model/stage";
import { judgeHistory } from "./history";
import { isConstruct, Order, orderOf, Subject, Within } from "./order";

/** A stage of a cluster, such as `cluster.stages.nodes`, or the name of a stage of any cluster. */
export type StageReference = Stage | keyof Stages;

/** @internal */
export interface Claim extends Verdict {
  /** Completes "Expected …" and "Expected … not". */
  readonly subject: string;
  readonly predicate: string;
}

/** @internal */
export function claimOrder(phase: Phase, first: Subject, second: Subject, within?: Within): Claim {
  const order = orderFor([first, second], within);
  const sides = [resolve(order, first), resolve(order, second)] as const;
  const verdict = order._history
    ? judgeHistory(order._history, ...sides, phase)
    : judgeOrder(order._graph, ...sides, phase);
  const predicate = `to be ${phase === "deploy" ? "created" : "destroyed"} before ${nameOf(second)}`;
  return { ...verdict, subject: nameOf(first), predicate };
}

/** @internal */
export function claimStage(subject: Subject, reference: StageReference, within?: Within): Claim {
  const wanted = typeof reference === "string" ? reference : reference?.name;
  const stage = STAGES.find((name) => name === wanted);
  if (!stage) throw new InspectError(`${JSON.stringify(wanted)} is not a stage. Use one of ${STAGES.join(", ")}.`);
  const cluster = typeof reference === "string" ? undefined : reference._chain.cluster;

  const placements = new Map<Stack, Placement>();
  const judge = (block: Block): Verdict => {
    if (!placements.has(block.stack)) placements.set(block.stack, new Placement(block.stack));
    const chains = block.stack.chains.filter((chain) => !cluster || chain.cluster === cluster.node.path);
    return judgeStage(block, chains, stage, placements.get(block.stack)!);
  };
  const blocks = resolve(orderFor([subject, cluster], within), subject);
  const verdict = judge(blocks.find((block) => !judge(block).holds) ?? blocks[0]);
  return { ...verdict, subject: nameOf(subject), predicate: `to be in the stage "${stage}"` };
}

function judgeStage(block: Block, chains: readonly Chain[], stage: StageName, placement: Placement): Verdict {
  const chain = chains.find((candidate) => placement.holds(block, candidate, stage));
  if (chain) {
    const { opens, closes } = boundsOf(chain, stage);
    return {
      holds: true,
      // Two searches of the graph, which only the block that gets printed should pay for.
      get explanation() {
        const path = [...(opens ? pathBetween(opens, block)! : []), ...(closes ? pathBetween(block, closes)! : [])];
        return path.length > 0 ? describePath(path) : `${block.path} is a member of it.`;
      },
    };
  }
  if (chains.length === 0) {
    return {
      holds: false,
      explanation: `The stack ${block.stack.name} has no checkpoint of the cluster. Add ${block.path} to a stage.`,
    };
  }
  const actual = placement.placeOf(block);
  const { notAfter, notBefore } = placement.against(
    block,
    chains.find((candidate) => candidate === actual?.chain) ?? chains[0],
    stage,
  );
  const missing = [
    ...(notAfter ? [`The missing edge:\n     ${label(notAfter)}\n  -> ${label(block)}`] : []),
    ...(notBefore ? [`The missing edge:\n     ${label(block)}\n  -> ${label(notBefore)}`] : []),
  ];
  const where = actual ? `the stage "${actual.stage}" of ${actual.chain.cluster}` : "no stage";
  return { holds: false, explanation: [`${block.path} is in ${where}.`, ...missing].join("\n") };
}

function orderFor(subjects: readonly unknown[], within: Within | undefined): Order {
  const scope = within ?? subjects.find(isConstruct)?.node.root;
  if (!scope)
    throw new InspectError("A name alone does not say where to look. Pass the app, a stack or an Order last.");
  if (isConstruct(scope)) {
    const stranger = subjects.filter(isConstruct).find((subject) => subject.node.root !== scope.node.root);
    if (stranger)
      throw new InspectError(`${stranger.node.path} belongs to another app. Compare constructs of one app.`);
  }
  return orderOf(scope);
}

function resolve(order: Order, subject: Subject): Block[] {
  if (typeof subject === "string") return select({ ...order._graph, stacks: order._stacks }, subject);
  if (!isConstruct(subject))
    throw new TypeError(`Expected a construct, a construct path or an address, but got ${typeof subject}.`);
  const path = blockPathOf(subject);
  const blocks = below(order._graph.blocks, path);
  if (blocks.length === 0)
    throw new InspectError(`No resource is at or below "${path}". Name a construct that holds one.`);
  return blocks;
}

function nameOf(subject: Subject): string {
  return typeof subject === "string" ? subject : subject.node.path;
}

/** @internal */
export function describeFailure({ subject, predicate, holds, explanation }: Claim): string {
  return `Expected ${subject} ${holds ? "not " : ""}${predicate}.\n\n${explanation}`;
}
