import { inParallel } from "../cluster/calls";
import { podsByClaim, topOf } from "../cluster/claim-users";
import { Item, nameOf } from "../cluster/item";
import { Owners } from "../cluster/owners";
import type { Target } from "../cluster/remover";
import { CLAIMS } from "../cluster/storage";
import { hasKeepMark } from "../gate/marks";
import type { DrainContext } from "./context";

/**
 * What must go next for the claims to go: the topmost owners of the pods that hold them, or those pods, or else the
 * claims themselves. A claim stays if any of that is out of scope, as it would never finish deleting.
 */
export async function claimTargets(drain: DrainContext): Promise<Target[]> {
  const { session } = drain;
  const claims = await drain.collect(CLAIMS, (item) => item);
  const doomed = await drain.permitted(claims, drain.gate());
  if (doomed.length === 0) return [];

  const pods = await podsByClaim(session, doomed);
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
