import { Construct } from "constructs";
import { Chain } from "../model/chain";
import { Segment } from "../model/segment";
import { DeclaredPool, PoolsDeclared } from "../protocol/gke-input";
import { Marker } from "../steps/marker";
import { ProgramStep } from "../steps/step";
import { raw } from "../terraform/text";
import { checkPattern, isKnown, requireKnown } from "../util/errors";
import { shortHash } from "../util/names";
import { withoutTokens } from "../util/tokens";
import { GkeContext } from "./context";
import { GkeNodePoolOptions } from "./node-pool-options";

/** @internal One pool. `poolId` is its resource's, which orders the hand-over before it. */
export interface Succession extends Omit<DeclaredPool, "name"> {
  readonly name: string;
  readonly poolId: string;
}

/**
 * A hash of all that GKE cannot change in place. In the pool's address and name, it turns a replacement into a new pool
 * beside the old one. `create_before_destroy` would do that too, but would spread to the cluster.
 * @internal
 */
export function generationOf(scope: Construct, id: string, options: GkeNodePoolOptions, context: GkeContext): string {
  const { name = id, spot = false, secureBoot = true, gpu, metadata = {}, oauthScopes } = options;
  Chain.of(context.cluster).requireProgram(scope, "successorFirst");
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

/**
 * Terraform runs the provisioner of a key that leaves a `for_each` before it deletes that key's pool. Pools without
 * `successorFirst` have a key too, so that it is in state by the time that one of them is to be replaced.
 * @internal
 */
export function handOverPools(scope: Construct, { cluster }: GkeContext, pools: Succession[]): void {
  // A destroy provisioner can resolve no token.
  const sorted = pools.filter(({ id }) => isKnown(id)).sort((a, b) => (a.id < b.id ? -1 : 1));
  if (sorted.length === 0 || cluster.orderingOnly) return;
  const chain = Chain.of(cluster);
  const timeoutSeconds = chain.timeout("nodes");
  const props = { cluster, command: "gke-hand-over", when: "destroy", feature: "A hand-over" } as const;
  const step = ProgramStep.in(scope, "hand-over", { ...props, timeoutSeconds });
  const marker = Marker.of(Segment.of(chain, cluster.homeStack)).input;
  const inputs = sorted.map(({ id, key, name, poolId }) => [key, { id, key, name, poolId, marker }]);
  const declared: PoolsDeclared = {
    pools: sorted.map(({ id, key, name, minimum }) => ({ id, key, minimum, ...(isKnown(name) && { name }) })),
  };
  step.setInputs(Object.fromEntries(inputs), declared);
  // So that it also runs before a replacement at the same address.
  step.attributes.triggers_replace = raw("each.value.poolId");
  cluster.stages.nodes._default(step);
}
