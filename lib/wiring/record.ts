import { TerraformDataSource, TerraformElement } from "cdktf";
import { IConstruct, Node } from "constructs";
import { CHECKPOINTS, STAGES } from "../model/names";
import { placementOf } from "../model/placement";
import { Segment } from "../model/segment";
import { addressOf, Element, isElement, typeOf } from "../terraform/elements";
import type { SegmentPlan } from "./plan";

/** Writes what tools need to know about a segment into the stack's `//` comment, and its `moved` blocks. */
export class SegmentRecord extends TerraformElement {
  public static update(plan: SegmentPlan): void {
    const { scope } = plan.segment;
    const record = (scope.node.tryFindChild("record") as SegmentRecord) ?? new SegmentRecord(scope, "record");
    record.content = { "//": { kubeLifecycle: describe(plan) }, moved: moves(plan.segment) };
  }

  private content: object = {};

  public override toTerraform(): object {
    return this.content;
  }
}

function describe({ segment, members }: SegmentPlan): object {
  const { chain, checkpoints, scope, isHome } = segment;
  const elements = [scope, ...members.flat()].flatMap((construct) => construct.node.findAll().filter(isElement));
  const plumbing = elements.flatMap((element) => {
    const { role } = placementOf(element);
    return role && role !== "checkpoint" ? [[addressOf(element), role]] : [];
  });
  const listed = (stage: Element[]): string[] => stage.map(addressOf).sort();
  return {
    [chain.cluster.node.path]: {
      ...chain.kind,
      home: isHome,
      checkpoints: Object.fromEntries(checkpoints.map((checkpoint, i) => [CHECKPOINTS[i], addressOf(checkpoint)])),
      stages: Object.fromEntries(members.map((stage, i) => [STAGES[i], listed(stage)])),
      plumbing: Object.fromEntries(plumbing) as Record<string, string>,
    },
  };
}

function moves({ chain, scope, stack }: Segment): object[] | undefined {
  const { previousId } = chain.options;
  if (previousId === undefined || previousId === chain.cluster.node.id) return undefined;
  const parent = chain.cluster.node.scope!.node.path;
  const id = (scope === chain.cluster ? previousId : `${parent}/${previousId}`).replaceAll("/", "--");
  const renamed = (item: IConstruct): unknown => (item === scope ? { node: { id } } : item);

  return scope.node
    .findAll()
    .filter(isElement)
    .filter((element) => !TerraformDataSource.isTerraformDataSource(element))
    .filter((element) => element.friendlyUniqueId === stack.getLogicalId(element))
    .map((element) => {
      // The stack derives a logical ID from the IDs of a node's scopes, and from nothing else.
      const before = stack.getLogicalId({ scopes: element.node.scopes.map(renamed) } as Node);
      return { from: `${typeOf(element)}.${before}`, to: addressOf(element) };
    })
    .sort((a, b) => (a.to < b.to ? -1 : 1));
}
