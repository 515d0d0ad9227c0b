import { createHash } from "node:crypto";
import { TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { byText } from "./collections";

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

export const byPath = byText((construct: IConstruct) => construct.node.path);
