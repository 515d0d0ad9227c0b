import { join } from "node:path";
import { TerraformAsset, TerraformStack } from "cdktf";
import { Construct, IConstruct } from "constructs";
import { StableAsset } from "./stable-asset";

const SCOPE_ID = "kube-lifecycle";
/** CDKTF hashes an asset's construct path each time that it is asked. */
const paths = new WeakMap<TerraformAsset, string>();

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

/** Ships a file of this package with a stack. */
export function packageAsset(scope: IConstruct, id: string, path: string): string {
  const create = (parent: Construct): TerraformAsset => new StableAsset(parent, id, packagePath(path));
  const asset = sharedInStack(scope, id, create);
  if (!paths.has(asset)) paths.set(asset, asset.path);
  return paths.get(asset)!;
}
