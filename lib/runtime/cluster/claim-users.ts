/** Which pods hold a claim, and what keeps those pods alive. */
import type { KubeObject } from "../kube/types";
import type { Item } from "./item";
import type { Owners } from "./owners";
import type { Session } from "./session";

type Pod = KubeObject<{
  volumes?: { name: string; persistentVolumeClaim?: { claimName: string }; ephemeral?: object }[];
}>;

/** A node owns its static pods, and is not theirs to take along. */
export async function topOf(owners: Owners, item: Item): Promise<Item> {
  return (
    (await owners.above(item, true)).findLast(({ resource }) => !["Node", "Namespace"].includes(resource.kind)) ?? item
  );
}

export async function podsByClaim(session: Session, claims: Item[]): Promise<Map<string, Item[]>> {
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
