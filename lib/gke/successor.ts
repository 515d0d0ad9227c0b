import { Construct } from "constructs";
import { Chain } from "../model/chain";
import { Segment } from "../model/segment";
import { PoolsDeclared } from "../protocol/gke-input";
import { Marker } from "../steps/marker";
import { ProgramStep } from "../steps/step";
import { checkPattern, requireKnown } from "../util/errors";
import { shortHash } from "../util/names";
import { withoutTokens } from "../util/tokens";
import { GkeContext } from "./context";
import { GkeNodePoolOptions } from "./node-pool-options";

/** @internal One pool with `successorFirst`. `poolId` is its resource's, which orders the hand-over before it. */
export type Succession = PoolsDeclared["pools"][number] & { readonly poolId: string };

/**
 * A hash of all that GKE cannot change in place. In the pool's address and name, it turns a replacement into a new pool
 * beside the old one. `create_before_destroy` would do that too, but would spread to the cluster.
 * @internal
 */
export function generationOf(scope: Construct, id: string, options: GkeNodePoolOptions, context: GkeContext): string {
  const { name = id, spot = false, secureBoot = true, gpu, metadata = {}, oauthScopes } = options;
  requireKnown(scope, "The ID or name of a pool with successorFirst", `${id}${name}`);
  checkPattern(scope, "The name of a pool with successorFirst", name, /^.{1,33}$/, "at most 33 characters");
  const fixed = {
    name,
    spot,
    secureBoot,
    gpu: gpu && [gpu.type, gpu.count ?? 1, gpu.driver ?? "DEFAULT"],
    maxPods: options.maxPods ?? options.maxPodsPerNode,
    podRangeName: options.podRangeName,
    localSsdCount: options.localSsdCount,
    metadata: Object.entries(metadata).map(withoutTokens).sort(),
    oauthScopes,
    account: options.serviceAccountEmail ?? context.nodeAccountEmail,
    diskKeyId: context.diskKeyId,
  };
  return shortHash(withoutTokens(fixed)).slice(0, 6);
}

/** @internal Terraform runs the provisioner of a key that leaves a `for_each` before it deletes that key's pool. */
export function handOverPools(scope: Construct, { cluster }: GkeContext, pools: Succession[]): void {
  if (pools.length === 0) return;
  const chain = Chain.of(cluster);
  const timeoutSeconds = chain.timeout("nodes");
  const props = { cluster, command: "gke-hand-over", when: "destroy", feature: "successorFirst" } as const;
  const step = ProgramStep.in(scope, "hand-over", { ...props, timeoutSeconds });
  const marker = Marker.of(Segment.of(chain, cluster.homeStack)).input;
  const sorted = [...pools].sort((a, b) => (a.id < b.id ? -1 : 1));
  const inputs = sorted.map(({ id, name, poolId }) => [name, { id, name, poolId, marker }]);
  const declared: PoolsDeclared = { pools: sorted.map(({ id, name, minimum }) => ({ id, name, minimum })) };
  step.setInputs(Object.fromEntries(inputs), declared);
  cluster.stages.nodes._default(step);
}
