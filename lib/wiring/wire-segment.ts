import { CHECKPOINT_IDS, CHECKPOINTS, CLUSTER, CONTROLLERS, PLUGINS, STAGES } from "../model/names";
import { Segment } from "../model/segment";
import { CheckInput } from "../protocol/input";
import { deletionProtection } from "../steps/deletion-protection";
import { Ledger } from "../steps/ledger";
import { Marker } from "../steps/marker";
import { patchesIn } from "../steps/patch";
import { probe, releaseChecks } from "../steps/probe";
import { refuseMovedReleases } from "../steps/release-owners";
import { Managed, releaseSteps, ReleaseSteps } from "../steps/releases";
import { stepProvider } from "../steps/step-provider";
import { showScope, stackSteps, teardown } from "../steps/teardown";
import { Element, typeOf } from "../terraform/elements";
import { describe } from "../util/errors";
import { Edges } from "./edges";
import { InventoryRecord } from "./inventory";
import { usesProviderOf } from "./members";
import { SegmentPlan } from "./plan";

/** Draws the chain in one stack: checkpoint, members, teardown, probe, and the next checkpoint. */
export function wireSegment(plan: SegmentPlan, releases: Managed[], edges: Edges): void {
  const { segment, members, marker } = plan;
  const { chain, checkpoints } = segment;
  const inCluster = members.map((stage) => stage.filter((member) => usesProviderOf(member, segment)));
  const refuseEnv = refuseVariables(segment, inCluster.flat());
  if (marker) for (const part of [marker.anchor, marker.resource]) edges.add(part, [checkpoints[CLUSTER]]);
  // After the first checkpoint, so that a destroy aimed at that or at the cluster includes it.
  if (chain.options.deletionProtection) edges.add(deletionProtection(segment), checkpoints.slice(0, 1));
  // Also with no step left: without their provider, turning on orderingOnly could not remove them from state.
  if (segment.providers) stepProvider(segment.scope);

  const steps = marker && !chain.options.orderingOnly ? wireReleases(segment, releases, edges) : undefined;
  refuseMovedReleases(segment, inCluster.flat(), steps?.needsGuard);

  members.forEach((stage, index) => {
    const previous = checkpoints[index - 1];
    // Until all else in the cluster has gone, the marker makes each plan fail if the API does not answer.
    const entry = previous
      ? [previous, ...(index === PLUGINS && marker ? [marker.resource, ...(steps ? [steps.last] : [])] : [])]
      : [];
    for (const member of stage) edges.add(member, entry);

    const prepare = steps?.prepare[STAGES[index]];
    if (prepare) edges.add(prepare, entry);
    const exit = [...entry, ...(prepare ? [prepare] : []), ...stage];
    // Before the probe, so that it exists even after a probe has failed.
    const closing = [teardown(segment, marker, index, inCluster[index])];
    if (checkpoints[index] && !chain.options.orderingOnly) {
      const checks = [...plan.checks[index], ...builtInChecks(segment, index, inCluster)];
      if (checks.length > 0) {
        const subject = CHECKPOINT_IDS[index];
        const timeoutSeconds = chain.timeout(CHECKPOINTS[index]);
        const props = { subject, checks, members: stage, timeoutSeconds, refuseEnv, checkpoint: index };
        closing.push(probe(segment.scope, `${CHECKPOINTS[index]}_probe`, chain, props));
      }
    }
    for (const step of [...closing, checkpoints[index]].filter((element) => element !== undefined)) {
      edges.add(step, exit);
      exit.push(step);
    }
  });
}

/** Orders the steps that look after the stack's releases. Returns those that the stages' own order takes up. */
function wireReleases(
  segment: Segment,
  all: Managed[],
  edges: Edges,
): Pick<ReleaseSteps, "prepare" | "needsGuard"> & { last: Element } {
  const releases = all.filter(({ installation }) => installation.resource.cdktfStack === segment.stack);
  const { prepare, watch, finish, leave, late, needsGuard } = releaseSteps(segment, releases);
  const { permit, resume, last } = stackSteps(segment);
  const resources = releases.map(({ installation }) => installation.resource);
  for (const {
    installation: { resource },
    declared,
  } of releases) {
    const own = late.prepare.get(resource);
    edges.add(resource, [prepare[declared.stage], ...(own ? [own] : [])]);
    if (own) edges.add(own, [prepare[declared.stage]]);
  }
  if (late.finish) edges.add(late.finish, [finish]);
  for (const [stage, step] of Object.entries(watch)) edges.add(step, [prepare[stage]]);
  for (const step of [finish, leave]) edges.add(step, [...Object.values(prepare), ...resources]);
  edges.add(finish, [...patchesIn(segment).values()].flat());
  edges.add(Ledger.of(segment).resource, [Marker.of(segment).resource]);
  // So that whenever a destroy has written the permit, the next deploy runs `resume`.
  edges.add(resume, [permit]);
  showScope(segment);
  InventoryRecord.update(segment, all);
  return { prepare, last, needsGuard };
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
  const hasManifest = inCluster.some((member) =>
    ["kubernetes_manifest", "kubernetes_resources"].includes(typeOf(member)),
  );
  const refused = segment.providers?.refusedVariables(hasManifest);
  const set = refused?.filter((name) => process.env[name]) ?? [];
  if (set.length > 0) {
    const problem = `${set.join(" and ")} in the environment would override this cluster's connection in a provider.`;
    throw new Error(describe(segment.chain.cluster, problem, `Run \`unset ${set.join(" ")}\` first.`));
  }
  return refused;
}
