import { TerraformStack } from "cdktf";
import { Chain } from "../model/chain";
import { CLUSTER, STAGES } from "../model/names";
import { placementOf } from "../model/placement";
import { Segment } from "../model/segment";
import { Element } from "../terraform/elements";
import { byPath } from "../util/names";
import { Edges } from "./edges";

interface Placed {
  readonly index: number;
  readonly member: Element;
}

/** Orders the stacks that hold a cluster's members, so that its stages hold across them. */
export function orderStacks(chain: Chain, members: Element[][], edges: Edges): void {
  const { clusterStack, homeStack, cluster } = chain;
  const spans = new Map<TerraformStack, { first: Placed; last: Placed }>();
  members.forEach((stage, index) => {
    // Every stack has guards of its own, which say nothing about its place.
    for (const member of stage.filter((element) => !placementOf(element).unstaged)) {
      spans.set(member.cdktfStack, {
        first: spans.get(member.cdktfStack)?.first ?? { index, member },
        last: { index, member },
      });
    }
  });
  const name = ({ index, member }: Placed): string => `${member.node.path} (${STAGES[index]})`;
  const checkpoint = `the cluster checkpoint of ${cluster.node.path}`;
  const opened = Segment.allOf(chain)
    .filter(({ providers }) => providers)
    .map(({ stack }) => stack);
  const sorted = [...spans].sort(([a], [b]) => byPath(a, b));

  for (const stack of opened.sort(byPath))
    edges.addStacks(stack, clusterStack, `its providers come after ${checkpoint}`);
  for (const [stack, { first, last }] of sorted) {
    if (first.index === CLUSTER) edges.addStacks(clusterStack, stack, `${checkpoint} comes after ${name(first)}`);
    for (const [other, span] of sorted) {
      if (span.first.index < last.index) edges.addStacks(stack, other, `${name(last)} comes after ${name(span.first)}`);
    }
  }
  // Whatever need not precede the home stack follows it, and so is destroyed before the drain.
  for (const stack of opened.filter((candidate) => !homeStack.dependsOn(candidate))) {
    edges.addStacks(stack, homeStack, `it comes after the bootstrap of ${cluster.node.path}`);
  }
}
