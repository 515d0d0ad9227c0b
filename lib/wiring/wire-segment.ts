import { CHECKPOINT_IDS, CHECKPOINTS, CLUSTER, CONTROLLERS, NODES, PLUGINS, STAGES, WORKLOADS } from "../model/names";
import { Segment } from "../model/segment";
import { CheckInput } from "../protocol/input";
import { deletionProtection } from "../steps/deletion-protection";
import { Ledger } from "../steps/ledger";
import { Marker } from "../steps/marker";
import { patchesIn } from "../steps/patch";
import { probe, releaseChecks, reprobe } from "../steps/probe";
import { refuseMovedReleases } from "../steps/release-owners";
import { Managed, releaseSteps, ReleaseSteps } from "../steps/releases";
import { stepProvider } from "../steps/step-provider";
import { showScope, stackSteps, teardown } from "../steps/teardown";
import { Element, typeOf } from "../terraform/elements";
import { hcl } from "../terraform/text";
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
    const closing: (Element | undefined)[] = [teardown(segment, marker, index, inCluster[index])];
    const checks = chain.options.orderingOnly
      ? []
      : [...plan.checks[index], ...builtInChecks(segment, index, inCluster)];
    if (checks.length > 0 && (checkpoints[index] || index === WORKLOADS)) {
      const [name, checkpoint] = [CHECKPOINTS[index], checkpoints[index] && index];
      const subject = CHECKPOINT_IDS[index] ?? "The workloads stage";
      const timeoutSeconds = chain.timeout(name ?? "ready");
      const props = { subject, checks, members: stage, timeoutSeconds, refuseEnv, checkpoint };
      // The ledger comes after the first checkpoint.
      const repeats = steps && index > CLUSTER;
      if (name) closing.push(probe(segment.scope, `${name}_probe`, chain, props, !!repeats));
      if (repeats) {
        const from = checks.some((check) => check.type === "release")
          ? index === CONTROLLERS
            ? PLUGINS
            : index
          : index + 1;
        const changes = STAGES.slice(from, index + 1).map((one) => steps.changes[one]);
        closing.push(
          reprobe(Ledger.of(segment), STAGES[index], props, changes.length > 0 ? hcl`anytrue(${changes})` : undefined),
        );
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
): Pick<ReleaseSteps, "prepare" | "changes" | "needsGuard"> & { last: Element } {
  const releases = all.filter(({ installation }) => installation.resource.cdktfStack === segment.stack);
  const { prepare, watch, finish, leave, late, changes, needsGuard } = releaseSteps(segment, releases);
  const { permit, resume, last } = stackSteps(segment);
  const resources = releases.map(({ installation }) => installation.resource);
  for (const { installation, declared } of releases) edges.add(installation.resource, [prepare[declared.stage]]);
  late.forEach((own, index) => {
    edges.add(own.release, [own.prepare]);
    edges.add(own.prepare, [prepare[own.stage]]);
    edges.add(own.finish, [late[index - 1]?.finish ?? finish]);
  });
  for (const [stage, step] of Object.entries(watch)) edges.add(step, [prepare[stage]]);
  for (const step of [finish, leave]) edges.add(step, [...Object.values(prepare), ...resources]);
  edges.add(finish, [...patchesIn(segment).values()].flat());
  edges.add(Ledger.of(segment).resource, [Marker.of(segment).resource]);
  // So that whenever a destroy has written the permit, the next deploy runs `resume`.
  edges.add(resume, [permit]);
  showScope(segment);
  InventoryRecord.update(segment, all);
  return { prepare, last, changes, needsGuard };
}

function builtInChecks(segment: Segment, index: number, inCluster: Element[][]): CheckInput[] {
  const access: CheckInput = { type: "access", namespace: segment.chain.markerNamespace };
  if (index === CLUSTER) return [access];
  // Each of the home stack's checkpoints has a probe, so that its addresses are the same whatever it holds.
  const base = segment.isHome ? [access] : [];
  if (index === PLUGINS) return [...base, ...releaseChecks(inCluster[PLUGINS], "deployed")];
  if (index === NODES) return base;
  if (index !== CONTROLLERS)
    return [...(index === WORKLOADS ? [] : base), ...releaseChecks(inCluster[index], "serving")];
  const ready = releaseChecks([...inCluster[PLUGINS], ...inCluster[CONTROLLERS]], "ready");
  return [...base, ...ready, ...releaseChecks(inCluster[NODES], "serving")];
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
