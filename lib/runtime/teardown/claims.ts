import { inParallel } from "../cluster/calls";
import { Item, nameOf } from "../cluster/item";
import { Owners } from "../cluster/owners";
import type { Target } from "../cluster/remover";
import { CLAIMS } from "../cluster/storage";
import { hasKeepMark } from "../gate/marks";
import type { KubeObject } from "../kube/types";
import type { DrainContext } from "./context";

type Pod = KubeObject<{
  volumes?: { name: string; persistentVolumeClaim?: { claimName: string }; ephemeral?: object }[];
}>;

/**
 * What must go next for the claims to go: the topmost owners of the pods that hold them, or those pods, or else the
 * claims themselves. A claim stays if any of that is out of scope, as it would never finish deleting.
 */
export async function claimTargets(drain: DrainContext): Promise<Target[]> {
  const { session } = drain;
  const claims = await drain.collect(CLAIMS, (item) => item);
  const doomed = await drain.permitted(claims, drain.gate());
  if (doomed.length === 0) return [];

  const pods = await podsByClaim(drain, doomed);
  const owners = new Owners(session);
  const gate = drain.gate();
  const next = new Map<string, Item>();
  const blocked = new Set<string>();
  await inParallel(doomed, async (claim) => {
    const users = pods.get(`${claim.namespace}/${claim.name}`) ?? [];
    const tops = await Promise.all([...users, claim].map((item) => topOf(owners, item)));
    const holders = tops.filter(({ uid }) => uid !== claim.uid);
    for (const top of holders.filter(({ deleting }) => !deleting)) {
      if (!drain.left.has(top.uid) && !users.some(hasKeepMark) && (await gate.judge(top)).action !== "keep") continue;
      blocked.add(claim.uid);
      return drain.leave(claim, `the drain may not delete ${nameOf(top)}, which uses it`);
    }
    for (const item of holders.length > 0 ? holders : [claim]) next.set(item.uid, item);
  });
  return drain.permitted([...next.values()], drain.gate(blocked));
}

/** A node owns its static pods, and is not theirs to take along. */
async function topOf(owners: Owners, item: Item): Promise<Item> {
  return (
    (await owners.above(item, true)).findLast(({ resource }) => !["Node", "Namespace"].includes(resource.kind)) ?? item
  );
}

async function podsByClaim({ session }: DrainContext, claims: Item[]): Promise<Map<string, Item[]>> {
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
