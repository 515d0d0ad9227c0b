/** References by address, which hold only within one stack. */
import { TerraformResource, Token } from "cdktf";
import { addressOf, Element } from "./elements";
import { completeToken, raw } from "./text";

/** A token for an attribute, such as `metadata[0].name`. It cannot cross stacks. */
export function attributeOf(element: Element, path: string): string {
  return raw(`${addressOf(element)}.${path}`);
}

/** Sets a resource's `dependsOn`, and returns the resource. */
export function after<T extends TerraformResource>(earlier: TerraformResource[], resource: T): T {
  const tokens = earlier.map((dependable) => ({ ...completeToken(() => addressOf(dependable)), dependable }));
  resource.dependsOn = tokens.map((token) => Token.asString(token));
  return resource;
}
