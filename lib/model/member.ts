import { TerraformDataSource } from "cdktf";
import { IConstruct } from "constructs";
import { Element, isElement, typeOf } from "../terraform/elements";

/** Cloud data sources are left out: an edge would defer them, and Terraform would replace what is built from them. */
export function isOrdered(construct: IConstruct): construct is Element {
  return isElement(construct) && !(TerraformDataSource.isTerraformDataSource(construct) && !providerKind(construct));
}

export function providerKind(element: Element): "kubernetes" | "helm" | undefined {
  return (["kubernetes", "helm"] as const).find((kind) => typeOf(element).startsWith(`${kind}_`));
}
