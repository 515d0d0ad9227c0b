/** Compares what exists at two moments. */
import type { RehearsalChange } from "../../protocol/rehearsal";
import type { KubeObject } from "../sandbox/kube/api";
import { waitFor } from "../sandbox/support/wait";
import { describe, heldByReleases, isHelmRecord, snapshot } from "./objects";
import type { Site } from "./site";
import type { World } from "./world";

interface Census {
  readonly cloud: Set<string>;
  readonly objects: Map<Site, Map<string, KubeObject>>;
}

export async function takeCensus(world: World): Promise<Census> {
  const objects = await Promise.all(world.sites.live.map(async (site) => [site, await snapshot(site.kube)] as const));
  return { cloud: new Set(world.clouds.flatMap((cloud) => cloud.inventory())), objects: new Map(objects) };
}

const isGoing = (object: KubeObject) => !!object.metadata.deletionTimestamp;
const allOf = ({ objects }: Census) => [...objects.values()].flatMap((some) => [...some.values()]);

/** A census once no object is on its way out, or time is up. */
export async function settledCensus(world: World, timeoutSeconds: number): Promise<Census> {
  let census = await takeCensus(world);
  const isSettled = async () =>
    !allOf(census).some(isGoing) || !allOf((census = await takeCensus(world))).some(isGoing);
  await waitFor("deletions to end", isSettled, timeoutSeconds * 1000).catch(() => undefined);
  return census;
}

/** `Kind name` of each object that waits for a finalizer, with those. */
export function stuckObjects(census: Census): string[] {
  const holding = ({ metadata }: KubeObject) => metadata.finalizers?.join(", ") || "what is in it";
  return allOf(census)
    .filter(isGoing)
    .map((object) => `${describe(object)} is held by ${holding(object)}`);
}

/** Left over is what nobody looks after any more. What a cluster that lives on still has is only kept. */
export function remains(before: Census, after: Census): { leftOvers: string[]; kept: string[] } {
  const leftOvers = [...[...after.cloud].filter((item) => !before.cloud.has(item)), ...stuckObjects(after)];
  const kept: string[] = [];
  for (const [site, objects] of after.objects) {
    const orphans = site.operators.orphans();
    const stays = [...objects].filter(([uid, one]) => !before.objects.get(site)?.has(uid) && !isGoing(one));
    const names = stays.map(([, object]) => describe(object));
    const isThere = new Set([...objects.values()].map(describe));
    leftOvers.push(
      ...orphans.filter((name) => !isThere.has(name)).map((name) => `${name} went without its operator's clean-up`),
    );
    kept.push(...names.map((name) => (after.objects.size > 1 ? `${site.name}: ${name}` : name)));
  }
  return { leftOvers, kept: kept.sort() };
}

/** The objects that a change deleted or replaced, and those that left their release and stayed. */
export function objectChanges(before: Census, after: Census): RehearsalChange[] {
  return [...before.objects].flatMap(([site, old]) => {
    const now = after.objects.get(site) ?? new Map<string, KubeObject>();
    const [wasHeld, isHeld] = [heldByReleases(old.values()), heldByReleases(now.values())];
    const names = new Set([...now.values()].map(describe));
    return [...old].flatMap(([uid, object]): RehearsalChange[] => {
      const [subject, detail] = [describe(object), site.name];
      if (isHelmRecord(object)) return [];
      if (!now.has(uid)) return [{ action: names.has(subject) ? "replace" : "delete", subject, detail }];
      return wasHeld(object) && !isHeld(object) ? [{ action: "keep", subject, detail }] : [];
    });
  });
}
