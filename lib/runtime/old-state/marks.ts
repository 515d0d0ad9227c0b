import type { Item } from "../cluster/item";
import { HELM_POLICY, RETENTION } from "../gate/marks";

/** Format 2 spelt its own policy "Keep" on most objects, so "keep" there is somebody's wish. */
export function isKeptByHand({ annotations }: Item): boolean {
  return annotations[RETENTION] === "soft" && annotations[HELM_POLICY] === "keep";
}
