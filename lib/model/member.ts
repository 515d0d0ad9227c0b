import { TerraformDataSource } from "cdktf";
import { IConstruct } from "constructs";
import { Element, isElement, typeOf } from "../terraform/elements";
import { isSameStage, placementOf, Position } from "./placement";

/** Cloud data sources are left out: an edge would defer them, and Terraform would replace what is built from them. */
export function isOrdered(construct: IConstruct): construct is Element {
  return isElement(construct) && !(TerraformDataSource.isTerraformDataSource(construct) && !providerKind(construct));
}

/** What the last wiring put in a stage, in any stack. */
export function membersOf(scope: IConstruct, stage: Position): Element[] {
  const members = scope.node.root.node.findAll().filter(isOrdered);
  return members.filter((member) => isSameStage(placementOf(member).wired, stage));
}

export function providerKind(element: Element): "kubernetes" | "helm" | undefined {
  return (["kubernetes", "helm"] as const).find((kind) => typeOf(element).startsWith(`${kind}_`));
}
