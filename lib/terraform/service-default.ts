import { TerraformResource } from "cdktf";
import { ignoreChanges, onRendering } from "./lifecycle";

/**
 * For an attribute that the service fills in by itself, which the provider takes for a change that needs a replacement.
 * It is ignored unless the configuration sets it, by a prop or by an override. `path` is such as `node_config.spot`.
 */
export function acceptServiceDefault(resource: TerraformResource, path: string): void {
  const names = path.split(".");
  onRendering(resource, (block) => {
    const value = names.reduce<unknown>(
      (parent, name) => ([parent].flat()[0] as Record<string, unknown>)?.[name],
      block,
    );
    if ((value ?? undefined) === undefined) ignoreChanges(block, names.join("[0]."));
  });
}
