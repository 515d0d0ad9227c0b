import { CHECKPOINT_IDS, CHECKPOINTS, CLUSTER, CONTROLLERS, PLUGINS } from "../model/names";
import { Segment } from "../model/segment";
import { CheckInput } from "../protocol/input";
import { deletionProtection } from "../steps/deletion-protection";
import { probe, releaseChecks } from "../steps/probe";
import { refuseMovedReleases } from "../steps/release-owners";
import { stepProvider } from "../steps/step-provider";
import { teardown } from "../steps/teardown";
import { Element, typeOf } from "../terraform/elements";
import { describe } from "../util/errors";
import { Edges } from "./edges";
import { usesProviderOf } from "./members";
import { SegmentPlan } from "./plan";

/** Draws the chain in one stack: checkpoint, members, teardown, probe, and the next checkpoint. */
export function wireSegment(plan: SegmentPlan, edges: Edges): void {
  const { segment, members, marker } = plan;
  const { chain, checkpoints } = segment;
  const inCluster = members.map((stage) => stage.filter((member) => usesProviderOf(member, segment)));
  const refuseEnv = refuseVariables(segment, inCluster.flat());
  if (marker) for (const part of [marker.anchor, marker.resource]) edges.add(part, [checkpoints[CLUSTER]]);
  // After the first checkpoint, so that a destroy aimed at that or at the cluster includes it.
  if (chain.options.deletionProtection) edges.add(deletionProtection(segment), checkpoints.slice(0, 1));
  refuseMovedReleases(segment, inCluster.flat());
  // Also with no step left: without their provider, turning on orderingOnly could not remove them from state.
  if (segment.providers) stepProvider(segment.scope);

  members.forEach((stage, index) => {
    const previous = checkpoints[index - 1];
    // Until all else in the cluster has gone, the marker makes each plan fail if the API does not answer.
    const entry = previous ? [previous, ...(index === PLUGINS && marker ? [marker.resource] : [])] : [];
    for (const member of stage) edges.add(member, entry);

    const exit = [...entry, ...stage];
    // Before the probe, so that it exists even after a probe has failed.
    const steps = [teardown(segment, marker, index, inCluster[index])];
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
