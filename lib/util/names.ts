import { createHash } from "node:crypto";
import { TerraformStack } from "cdktf";
import { IConstruct } from "constructs";

export function shortHash(value: string, length: number = 8): string {
  return createHash("sha256").update(value).digest("hex").slice(0, length);
}

/** Lower-case letters, digits and single hyphens. */
export function slug(value: string, maxLength: number): string {
  const words = value.replace(/([a-z0-9])([A-Z])/g, "$1-$2").toLowerCase();
  return words
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, maxLength)
    .replace(/^-|-$/g, "");
}

export function pathInStack(construct: IConstruct): string {
  return construct.node.path.slice(TerraformStack.of(construct).node.path.length + 1);
}

/** An order that is the same in every locale. */
export function byPath(a: IConstruct, b: IConstruct): number {
  return a.node.path < b.node.path ? -1 : Number(a.node.path > b.node.path);
}
