/** Leads from CDKTF's constructs to the graph. */
import { TerraformProvider, TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { buildGraph, Graph } from "./graph";

/** Of one stack by itself, as it is now. */
export function graphOf(stack: TerraformStack): Graph {
  const { id: name, path } = stack.node;
  return buildGraph([{ name, path, dependencies: [], config: stack.toTerraform() }]);
}

export function providerAddress(provider: TerraformProvider): string {
  return ["provider", provider.terraformResourceType, ...(provider.alias ? [provider.alias] : [])].join(".");
}

/** The path that the graph gives a construct's block. The JSON records none for a provider. */
export function blockPathOf(construct: IConstruct): string {
  if (!TerraformProvider.isTerraformProvider(construct)) return construct.node.path;
  return `${construct.cdktfStack.node.path}/${providerAddress(construct)}`;
}
