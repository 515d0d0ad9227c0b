import type { KubeObject } from "../kube/types";
import { inParallel } from "./calls";
import type { DrainContext } from "./context";
import { Item, nameOf } from "./item";
import { KeptClaims } from "./kept-claims";
import { Owners } from "./owners";
import type { Target } from "./remover";
import { Claim, Storage } from "./storage";

type Pod = KubeObject<{
  volumes?: { name: string; persistentVolumeClaim?: { claimName: string }; ephemeral?: object }[];
}>;

/**
 * What must go next for the claims to go: the topmost owners of the pods that hold them, or those pods, or else the
 * claims themselves. A claim stays if any of that is out of scope, as it would never finish deleting.
 */
export async function claimTargets(drain: DrainContext): Promise<Target[]> {
  const { session, scope, left } = drain;
  const { claims } = await Storage.read(session, scope.namespaces);
  const doomed = claims.filter((claim) => drain.mayDelete(claim));
  if (doomed.length === 0) return [];

  const pods = await podsByClaim(drain, doomed);
  const owners = new Owners(session);
  const next = new Map<string, Item>();
  const blocked = new Set<string>();
  await inParallel(doomed, async (claim) => {
    const users = pods.get(`${claim.namespace}/${claim.name}`) ?? [];
    const tops = await Promise.all([...users, claim].map((item) => topOf(owners, item)));
    const holders = tops.filter(({ uid }) => uid !== claim.uid);
    const outsider = holders.find((top) => !top.deleting && (!scope.covers(top) || left.has(top.uid)));
    if (outsider) {
      blocked.add(claim.uid);
      left.set(claim.uid, {
        ...claim,
        note: `left, because the drain may not delete ${nameOf(outsider)}, which uses it`,
      });
      return;
    }
    left.delete(claim.uid);
    for (const item of holders.length > 0 ? holders : [claim]) next.set(item.uid, item);
  });

  const staying = claims.filter((claim) => !drain.mayDelete(claim) || blocked.has(claim.uid));
  const kept = await KeptClaims.of(session, staying);
  return [...next.values()].map((item) => ({ ...item, action: kept.actionFor(item) }));
}

/** A node owns its static pods, and is not theirs to take along. */
async function topOf(owners: Owners, item: Item): Promise<Item> {
  return (
    (await owners.above(item, true)).findLast(({ resource }) => !["Node", "Namespace"].includes(resource.kind)) ?? item
  );
}

async function podsByClaim({ session }: DrainContext, claims: Claim[]): Promise<Map<string, Item[]>> {
  const namespaces = [...new Set(claims.map(({ namespace }) => namespace!))];
  const pods = await session.collect({ apiGroup: "", kind: "Pod" }, { namespaces }, (item, { spec }: Pod) => {
    const names = (spec?.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
      ephemeral ? `${item.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
    );
    return names.length > 0 && { item, names };
  });
  const byClaim = new Map<string, Item[]>();
  for (const { item, names } of pods) {
    for (const key of names.map((name) => `${item.namespace}/${name}`)) {
      if (!byClaim.has(key)) byClaim.set(key, []);
      byClaim.get(key)!.push(item);
    }
  }
  return byClaim;
}
