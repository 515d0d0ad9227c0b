import { CHECKPOINT_IDS, CHECKPOINTS, CLUSTER, CONFIG, CONTROLLERS, NODES, PLUGINS } from "../model/names";
import { placementOf } from "../model/placement";
import { Segment } from "../model/segment";
import { CheckInput } from "../protocol/input";
import { deletionProtection } from "../steps/deletion-protection";
import { Look } from "../steps/look";
import { patchesIn } from "../steps/patch";
import { inOrder, probe, releaseChecks } from "../steps/probe";
import { refuseMovedReleases } from "../steps/release-owners";
import { Managed, releaseSteps, watchStep } from "../steps/releases";
import { checkRunner } from "../steps/runner";
import { stepProvider } from "../steps/step-provider";
import { showScope, stackTeardown, teardown } from "../steps/teardown";
import { Element, typeOf } from "../terraform/elements";
import { fail } from "../util/errors";
import { byPath } from "../util/names";
import { Edges } from "./edges";
import { InventoryRecord } from "./inventory";
import { usesProviderOf } from "./members";
import { SegmentPlan } from "./plan";

/** Draws the chain in one stack: checkpoint, members, teardown, probe, and the next checkpoint. */
export function wireSegment(plan: SegmentPlan, all: Managed[], edges: Edges): void {
  const { segment, members, marker } = plan;
  const { chain, checkpoints } = segment;
  const { orderingOnly } = chain.options;
  if (!orderingOnly && chain.connection) checkRunner(segment);
  const inCluster = members.map((stage) => stage.filter((member) => usesProviderOf(member, segment)));
  const refuseEnv = refuseVariables(segment, inCluster.flat());
  if (marker) for (const part of [marker.anchor, marker.resource]) edges.add(part, [checkpoints[CLUSTER]]);
  // After the first checkpoint, so that a destroy aimed at that or at the cluster includes it.
  if (chain.options.deletionProtection) edges.add(deletionProtection(segment), checkpoints.slice(0, 1));
  // Also with no step left: without their provider, turning on orderingOnly could not remove them from state.
  if (segment.providers) stepProvider(segment.scope);

  const releases = all.filter(({ installation }) => installation.resource.cdktfStack === segment.stack);
  const steps = marker && !orderingOnly ? wireReleases(segment, releases, edges) : undefined;
  if (steps) InventoryRecord.update(segment, all, inCluster.flat());
  refuseMovedReleases(segment, inCluster.flat());

  members.forEach((stage, index) => {
    const [previous, next] = [checkpoints[index - 1], checkpoints[index]];
    // Until all else in the cluster has gone, the marker makes each plan fail if the API does not answer.
    const first = index === PLUGINS && marker ? [marker.resource, ...(steps ? [steps.last] : [])] : [];
    const entry = previous ? [previous, ...first] : [];
    for (const member of stage) edges.add(member, entry);

    const checks = orderingOnly || !next ? [] : [...plan.checks[index], ...builtInChecks(segment, index, inCluster)];
    const probing =
      checks.length > 0
        ? { subject: CHECKPOINT_IDS[index], checks: inOrder(checks), timeoutSeconds: chain.timeout(CHECKPOINTS[index]) }
        : undefined;
    const watch = steps && watchStep(segment, index, releases, probing);
    if (watch) edges.add(watch, [...entry, steps.prepare]);
    if (watch && next) for (const later of [next, steps.finish]) edges.add(later, [watch]);

    const isEmpty = stage.every((member) => placementOf(member).unstaged);
    const closing = [
      // Before the probe, so that it exists even after a probe has failed.
      teardown(segment, marker, index, inCluster[index], isEmpty),
      probing &&
        probe(segment.scope, `${CHECKPOINTS[index]}_probe`, chain, {
          ...probing,
          members: stage,
          refuseEnv,
          checkpoint: index,
        }),
      next,
    ];
    const exit = [...entry, ...stage];
    for (const step of closing.filter((element) => element !== undefined)) {
      edges.add(step, exit);
      exit.push(step);
    }
  });
}

/** Orders the steps that look after the stack's releases. */
function wireReleases(
  segment: Segment,
  releases: Managed[],
  edges: Edges,
): Record<"prepare" | "finish" | "last", Element> {
  const { prepare, finish } = releaseSteps(segment, releases);
  const { last } = stackTeardown(segment);
  const work = [
    ...releases.map(({ installation }) => installation.resource),
    ...[...patchesIn(segment).values()].map(({ step }) => step),
  ];
  edges.add(prepare, [last]);
  for (const element of work) edges.add(element, [prepare]);
  edges.add(finish, [prepare, ...work]);
  const earlier = Segment.allOf(segment.chain).filter(
    ({ stack, providers }) => providers && segment.stack.dependsOn(stack),
  );
  Look.of(segment).follow(earlier.sort((a, b) => byPath(a.stack, b.stack)));
  showScope(segment);
  return { prepare, finish, last };
}

function builtInChecks(segment: Segment, index: number, inCluster: Element[][]): CheckInput[] {
  if (index === CLUSTER) return [{ type: "access", namespace: segment.chain.markerNamespace }];
  if (index === PLUGINS) return releaseChecks(inCluster[PLUGINS], "deployed");
  if (index === CONFIG) return releaseChecks(inCluster[CONFIG], "serving");
  if (index !== CONTROLLERS) return [];
  const ready = releaseChecks([...inCluster[PLUGINS], ...inCluster[CONTROLLERS]], "ready");
  return [...ready, ...releaseChecks(inCluster[NODES], "serving")];
}

function refuseVariables(segment: Segment, inCluster: Element[]): string[] | undefined {
  const hasManifest = inCluster.some((member) =>
    ["kubernetes_manifest", "kubernetes_resources"].includes(typeOf(member)),
  );
  const refused = segment.providers?.refusedVariables(hasManifest);
  const set = refused?.filter((name) => process.env[name]) ?? [];
  if (set.length > 0) {
    const problem = `${set.join(" and ")} in the environment would override this cluster's connection in a provider.`;
    fail(segment.chain.cluster, problem, `Run \`unset ${set.join(" ")}\` first.`);
  }
  return refused;
}
