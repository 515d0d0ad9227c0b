import { Construct } from "constructs";
import { Generation } from "../steps/generation";
import { isOpaque, withoutTokens } from "../util/tokens";
import { GkeContext } from "./context";
import { GkeNodePoolOptions } from "./node-pool-options";

/** @internal */
export const POOL_LABEL = "cloud.google.com/gke-nodepool";

/** @internal Any change to what is hashed here would replace deployed pools. */
export function generationOf(
  pool: Construct,
  id: string,
  options: GkeNodePoolOptions,
  context: GkeContext,
): Generation {
  const { name = id, spot = false, secureBoot = true, gpu, metadata = {}, oauthScopes } = options;
  const fixed = {
    name,
    spot,
    secureBoot,
    gpu: gpu && [gpu.type, gpu.count ?? 1, gpu.driver ?? "DEFAULT"],
    maxPods: options.maxPods,
    podRangeName: options.podRangeName,
    localSsdCount: options.localSsdCount,
    metadata: Object.entries(isOpaque(metadata) ? {} : metadata)
      .map(withoutTokens)
      .sort(),
    oauthScopes,
    account: options.serviceAccountEmail ?? context.nodeAccountEmail,
    diskKeyId: context.diskKeyId,
  };
  return new Generation(pool, {
    cluster: context.cluster,
    stem: name,
    fixed,
    stemLength: 33,
    suffix: (hash) => `-${hash}`,
  });
}
