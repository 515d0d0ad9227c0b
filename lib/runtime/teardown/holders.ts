import type { FinalizedInput } from "../../protocol/input";
import type { Item } from "../cluster/item";
import type { Session } from "../cluster/session";

function startsWithAny(finalizer: string, prefixes: string[]): boolean {
  return prefixes.some((prefix) => finalizer.startsWith(prefix));
}

/** Every object in the cluster that has one of a controller's finalizers, with only those finalizers. */
export async function findHolders(
  session: Session,
  finalizes: FinalizedInput[],
  ignored: string[] = [],
): Promise<Item[]> {
  const holders = new Map<string, Item>();
  for (const kind of finalizes) {
    const items = await session.collect(kind, { metadataOnly: true }, (item) => {
      const finalizers = item.finalizers.filter(
        (one) => startsWithAny(one, kind.finalizers) && !startsWithAny(one, ignored),
      );
      return finalizers.length > 0 && { ...item, finalizers };
    });
    for (const item of items) holders.set(item.uid, item);
  }
  return [...holders.values()];
}
