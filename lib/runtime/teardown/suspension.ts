/** A suspension carries its own undoing, so that a deploy after an abandoned destroy can lift it. */
import { isDeepStrictEqual } from "node:util";
import { isMap } from "../../protocol/json";
import { nameOf, pathOfItem } from "../cluster/item";
import { Session } from "../cluster/session";
import type { KubeObject } from "../kube/types";
import { log } from "../output";
import { DrainContext } from "./context";

const SUSPENDED = "kube-lifecycle/suspended";

interface Suspension {
  /** The name, or in older state the UID, of the marker of the stack that suspended it. */
  readonly by: string;
  readonly undo: KubeObject;
}

/** A merge patch that suspends the object, and records how to undo that. */
export function suspension({ input }: Session, patch: object, object: KubeObject): object {
  return annotated(patch, JSON.stringify({ by: input.marker.name, undo: inverse(patch, object) }));
}

export async function liftSuspensions(drain: DrainContext): Promise<void> {
  const { client, input } = drain.session;
  for (const rule of drain.rules("gitops").filter(({ suspendPatch }) => suspendPatch)) {
    for (const item of await drain.collect(rule, (one) => SUSPENDED in one.annotations && one)) {
      const { by, undo } = JSON.parse(item.annotations[SUSPENDED]) as Suspension;
      if (by !== input.marker.name && by !== input.marker.uid) continue;
      await client.patch(pathOfItem(item), annotated(undo, null));
      log(`Resumed ${nameOf(item)}, which an unfinished destroy had suspended.`);
    }
  }
}

function annotated(patch: Partial<KubeObject>, value: string | null): object {
  const { metadata } = patch;
  return { ...patch, metadata: { ...metadata, annotations: { ...metadata?.annotations, [SUSPENDED]: value } } };
}

function inverse(patch: unknown, value: unknown): unknown {
  if (!isMap(patch)) return value ?? null;
  const fields = Object.entries(patch).filter(([key, part]) => !isApplied(part, isMap(value) ? value[key] : undefined));
  return Object.fromEntries(fields.map(([key, part]) => [key, inverse(part, isMap(value) ? value[key] : undefined)]));
}

/** Whether a merge patch has nothing left to change. */
export function isApplied(patch: unknown, value: unknown): boolean {
  if (patch === null) return value === undefined || value === null;
  if (typeof patch !== "object" || Array.isArray(patch)) return isDeepStrictEqual(patch, value);
  return Object.entries(patch).every(([key, part]) =>
    isApplied(part, (value as Record<string, unknown> | undefined)?.[key]),
  );
}
