import { describe } from "../common/errors";
import { guardReleaseOwners } from "../kubernetes/release-owners";
import { Marker } from "../teardown/marker";
import { protect } from "../teardown/protection";
import { teardown } from "../teardown/teardown";
import { CheckInput } from "../program/input";
import { stepProvider } from "../program/step-provider";
import { Edges } from "./edges";
import { Element, typeOf } from "./elements";
import { usesProviderOf } from "./members";
import { CHECKPOINT_IDS, CHECKPOINTS, CLUSTER, CONTROLLERS, PLUGINS } from "./names";
import { probe, releaseChecks } from "./probe";
import { Segment } from "./segment";

/** What one wiring has found out about a segment. */
export interface SegmentPlan {
  readonly segment: Segment;
  /** By stage index. */
  readonly members: Element[][];
  /** What the stages' probes wait for, by stage index. */
  readonly checks: CheckInput[][];
  readonly marker?: Marker;
}

/** Draws the chain in one stack: checkpoint, members, teardown, probe, and the next checkpoint. */
export function wireSegment(plan: SegmentPlan, edges: Edges): void {
  const { segment, members, marker } = plan;
  const { chain, checkpoints } = segment;
  const inCluster = members.map((stage) => stage.filter((member) => usesProviderOf(member, segment)));
  const refuseEnv = refuseVariables(segment, inCluster.flat());
  marker?.follow(checkpoints[CLUSTER], edges);
  protect(segment, edges);
  guardReleaseOwners(segment, inCluster.flat());
  // Also with no step left: without their provider, turning on orderingOnly could not remove them from state.
  if (segment.providers) stepProvider(segment.scope);

  members.forEach((stage, index) => {
    const previous = checkpoints[index - 1];
    // Until all else in the cluster has gone, the marker makes each plan fail if the API does not answer.
    const entry = previous ? [previous, ...(index === PLUGINS && marker ? [marker.resource] : [])] : [];
    for (const member of stage) edges.add(member, entry);

    const exit = [...entry, ...stage];
    // Before the probe, so that it exists even after a probe has failed.
    const steps = [teardown(plan, index, inCluster[index])];
    if (checkpoints[index] && !chain.options.orderingOnly) {
      const checks = [...plan.checks[index], ...builtInChecks(segment, index, inCluster)];
      if (checks.length > 0) {
        const subject = CHECKPOINT_IDS[index];
        const timeoutSeconds = chain.timeout(CHECKPOINTS[index]);
        const props = { subject, checks, members: stage, timeoutSeconds, refuseEnv, checkpoint: index };
        steps.push(probe(segment.scope, `${CHECKPOINTS[index]}_probe`, chain, props));
      }
    }
    for (const step of [...steps, checkpoints[index]].filter((element) => element !== undefined)) {
      edges.add(step, exit);
      exit.push(step);
    }
  });
}

function builtInChecks(segment: Segment, index: number, inCluster: Element[][]): CheckInput[] {
  const access: CheckInput = { type: "access", namespace: segment.chain.markerNamespace };
  if (index === CLUSTER) return [access];
  // Each of the home stack's checkpoints has a probe, so that its addresses are the same whatever it holds.
  const base = segment.isHome ? [access] : [];
  if (index === PLUGINS) return [...base, ...releaseChecks(inCluster[PLUGINS], false)];
  if (index === CONTROLLERS) return [...base, ...releaseChecks([...inCluster[PLUGINS], ...inCluster[index]], true)];
  return base;
}

function refuseVariables(segment: Segment, inCluster: Element[]): string[] | undefined {
  const hasManifest = inCluster.some((member) => typeOf(member) === "kubernetes_manifest");
  const refused = segment.providers?.refusedVariables(hasManifest);
  const set = refused?.filter((name) => process.env[name]) ?? [];
  if (set.length > 0) {
    const problem = `${set.join(" and ")} in the environment would override this cluster's connection in a provider.`;
    throw new Error(describe(segment.chain.cluster, problem, `Run \`unset ${set.join(" ")}\` first.`));
  }
  return refused;
}
