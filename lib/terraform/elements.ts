/** What the wiring needs to know about CDKTF's elements. */
import { TerraformDataSource, TerraformModule, TerraformResource, Tokenization } from "cdktf";
import { IConstruct } from "constructs";

/** Whatever takes a `depends_on`. */
export type Element = TerraformResource | TerraformDataSource | TerraformModule;

export function isElement(construct: IConstruct): construct is Element {
  if (TerraformResource.isTerraformResource(construct)) return !movedAway(construct);
  return TerraformDataSource.isTerraformDataSource(construct) || construct instanceof TerraformModule;
}

export function typeOf(element: Element): string {
  return element instanceof TerraformModule ? "module" : element.terraformResourceType;
}

export function addressOf(element: Element): string {
  const prefix = TerraformDataSource.isTerraformDataSource(element) ? "data." : "";
  return `${prefix}${typeOf(element)}.${element.friendlyUniqueId}`;
}

/** The construct behind an entry of `dependsOn`, which CDKTF keeps inside a token. */
export function dependencyBehind(entry: string): IConstruct | undefined {
  const token = Tokenization.reverseString(entry).firstToken as { dependable?: IConstruct } | undefined;
  return token?.dependable?.node ? token.dependable : undefined;
}

/** After `moveTo`, a resource is only a `moved` block. */
function movedAway(resource: TerraformResource): boolean {
  const move = resource.hasResourceMove();
  if (!move) return false;
  return "moveTarget" in move || move.from === `${resource.terraformResourceType}.${resource.friendlyUniqueId}`;
}
