import { isDeepStrictEqual } from "node:util";
import type { DrainRuleInput } from "../../protocol/input";
import { Failure } from "../errors";
import { log } from "../output";
import { cascadeRisk, Deployed, deployedBy, GitOpsObject, isApplication, Stakes } from "./cascade";
import type { DrainContext } from "./context";
import { controllerOf, groupOf, Item, nameOf } from "./item";
import type { Target } from "./remover";
import { targetsOf } from "./rules";

const STEP = "GitOps objects";

interface Found extends Item, Deployed {
  readonly cascades: boolean;
  /** The patch that would suspend it. Absent once it is suspended, or if it cannot be. */
  readonly patch?: object;
}

/** Stops whatever would recreate things. */
export async function drainGitOps(drain: DrainContext): Promise<void> {
  const rules = drain.rules("gitops");
  // One object can bring back another of an earlier rule, so only a pass that changes nothing is the last.
  for (let before = -1; before !== drain.remover.changes;) {
    before = drain.remover.changes;
    await drain.remover.remove(STEP, () => runningParents(drain, rules));
    for (const rule of rules) await drain.remover.remove(STEP, () => look(drain, rule, rules));
  }
}

/** An application of applications would put its children back as fast as they are deleted. */
async function runningParents(drain: DrainContext, rules: DrainRuleInput[]): Promise<Target[]> {
  const kinds = rules.map(({ kind }) => kind);
  const found = await findAll(
    drain,
    rules.filter((rule) => rule.suspendPatch && !rule.waitOnly),
  );
  return found
    .filter((one) => one.patch && !one.deleting && !controllerOf(one))
    .filter(({ inventory }) => inventory?.some((entry) => isApplication(entry, kinds)))
    .map((one) => ({ ...one, action: "suspend" }));
}

async function look(drain: DrainContext, rule: DrainRuleInput, rules: DrainRuleInput[]): Promise<Target[]> {
  const found = await find(drain, rule);
  const needed = neededBy(drain, rule);
  let stakes: Stakes | undefined;
  const going: Item[] = [];
  const suspensions: Target[] = [];
  for (const one of found) {
    let reason = one.deleting ? undefined : needed;
    if (!reason && one.cascades && !one.deleting && !rule.waitOnly) {
      reason = cascadeRisk(one, (stakes ??= await stakesOf(drain, rules)));
    }
    if (!reason) {
      drain.left.delete(one.uid);
      going.push(one);
      continue;
    }
    if (one.patch) {
      await drain.session.marker.requireUnsealed(nameOf(one));
      if (!drain.left.has(one.uid)) log(`${nameOf(one)} is not deleted, because ${reason}`);
      suspensions.push({ ...one, action: "suspend" });
    }
    drain.left.set(one.uid, { ...one, note: `${rule.suspendPatch ? "suspended" : "left"}, because ${reason}` });
  }
  return [...suspensions, ...(await targetsOf(drain, rule, going))];
}

/** What cannot be suspended, such as a project, serves the applications of its group, and cannot go while one stays. */
function neededBy(
  { left }: DrainContext,
  { apiGroup, kind, suspendPatch, orphanDependents }: DrainRuleInput,
): string | undefined {
  if (suspendPatch || orphanDependents) return undefined;
  const user = [...left.values()].find(
    ({ resource }) => groupOf(resource.apiVersion) === apiGroup && resource.kind !== kind,
  );
  return user && `${nameOf(user)} may need it`;
}

async function stakesOf(drain: DrainContext, rules: DrainRuleInput[]): Promise<Stakes> {
  return {
    scope: drain.scope,
    deleteVolumeClaims: drain.input.deleteVolumeClaims === true,
    kept: await drain.kept(),
    kinds: rules.map(({ kind }) => kind),
    anyRemote: (await findAll(drain, rules)).some(({ remote }) => remote),
  };
}

async function findAll(drain: DrainContext, rules: DrainRuleInput[]): Promise<Found[]> {
  return (await Promise.all(rules.map((rule) => find(drain, rule)))).flat();
}

function find(drain: DrainContext, rule: DrainRuleInput): Promise<Found[]> {
  const { cascadeFinalizer } = rule;
  const patch = patchOf(rule);
  return drain.collect(rule, (item, object: GitOpsObject) => ({
    ...item,
    ...deployedBy(object),
    cascades: !!cascadeFinalizer && item.finalizers.some((finalizer) => finalizer.startsWith(cascadeFinalizer)),
    patch: patch && !isApplied(patch, object) ? patch : undefined,
  }));
}

function patchOf({ suspendPatch, kind }: DrainRuleInput): object | undefined {
  try {
    return suspendPatch ? (JSON.parse(suspendPatch) as object) : undefined;
  } catch {
    throw new Failure(
      `The suspendPatch of the drain rule for ${kind} is not JSON.`,
      "Correct it, deploy, and destroy again.",
    );
  }
}

/** Whether a merge patch has nothing left to change. */
export function isApplied(patch: unknown, value: unknown): boolean {
  if (patch === null) return value === undefined || value === null;
  if (typeof patch !== "object" || Array.isArray(patch)) return isDeepStrictEqual(patch, value);
  return Object.entries(patch).every(([key, part]) =>
    isApplied(part, (value as Record<string, unknown> | undefined)?.[key]),
  );
}
