import { join } from "node:path";
import { TerraformAsset, TerraformStack } from "cdktf";
import { Construct, IConstruct } from "constructs";

const SCOPE_ID = "kube-lifecycle";

/** The one construct of this ID that all clusters in a stack share. */
export function sharedInStack<T extends IConstruct>(
  scope: IConstruct,
  id: string,
  create: (parent: Construct, id: string) => T,
): T {
  const stack = TerraformStack.of(scope);
  const parent = stack.node.tryFindChild(SCOPE_ID) ?? new Construct(stack, SCOPE_ID);
  return (parent.node.tryFindChild(id) as T | undefined) ?? create(parent, id);
}

export function packagePath(path: string): string {
  return join(__dirname, "..", "..", path);
}

/** Ships a file of this package with a stack. Its path has no content hash, so that an upgrade changes no plan. */
export function packageAsset(scope: IConstruct, id: string, path: string): string {
  const config = { path: packagePath(path), assetHash: "current" };
  return sharedInStack(scope, id, (parent) => new TerraformAsset(parent, id, config)).path;
}
