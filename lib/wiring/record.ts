import { TerraformDataSource, TerraformElement, TerraformResource } from "cdktf";
import { IConstruct, Node } from "constructs";
import { CHECKPOINTS, STAGES } from "../model/names";
import { placementOf } from "../model/placement";
import { Segment } from "../model/segment";
import { Generation } from "../steps/generation";
import { addressOf, Element, isElement, typeOf } from "../terraform/elements";
import { byText } from "../util/collections";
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

function moves({ previousId: id, scope, stack }: Segment): object[] | undefined {
  const isRenamed = id !== undefined;
  const renamed = (item: IConstruct): unknown => (isRenamed && item === scope ? { node: { id } } : item);

  const all = scope.node
    .findAll()
    .filter(isElement)
    .filter((element) => !TerraformDataSource.isTerraformDataSource(element))
    .filter((element) => element.friendlyUniqueId === stack.getLogicalId(element))
    .flatMap((element) => {
      const now = element.node.scopes;
      const plain = now.filter((item) => !(item instanceof Generation));
      if (!isRenamed && plain.length === now.length) return [];
      // The stack derives a logical ID from the IDs of a node's scopes, and from nothing else.
      const address = (scopes: unknown[]): string => `${typeOf(element)}.${stack.getLogicalId({ scopes } as Node)}`;
      // Terraform takes only one move to each address, so they form a chain, which ends where the user's own begins.
      const end = movedFrom(element) ?? addressOf(element);
      const earlier = [plain.map(renamed), now.map(renamed), plain].map(address);
      const path = [...new Set(earlier.filter((one) => one !== end && one !== addressOf(element))), end];
      return path.slice(1).map((to, index) => ({ from: path[index], to }));
    });
  return all.length > 0 ? all.sort(byText(({ to }) => to)) : undefined;
}

/** The address from which the user moves a resource, with `moveFromId` or with another's `moveTo`. */
function movedFrom(element: Element): string | undefined {
  const { node, moveTargets } = element.cdktfStack;
  for (const resource of node.findAll().filter(TerraformResource.isTerraformResource)) {
    const move = resource.hasResourceMove();
    if (!move) continue;
    if (!("moveTarget" in move)) {
      if (move.to === addressOf(element)) return move.from;
    } else if (moveTargets.getResourceByTarget(move.moveTarget) === element) return addressOf(resource);
  }
  return undefined;
}
