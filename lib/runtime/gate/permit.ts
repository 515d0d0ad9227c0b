import type { DrainInput, StackIdentity } from "../../protocol/input";
import type { Item } from "../cluster/item";
import { Scope } from "./scope";

/** What the gate may permit. Only a `Session` reaches a cluster, and it has proved which cluster that is. */
export type Permit = DrainPermit | ReleasePermit;

/** For objects of anybody's, in a whole destroy. */
export interface DrainPermit {
  readonly operation: "drain";
  readonly scope: Scope;
  readonly deleteVolumeClaims: boolean;
  readonly harmlessKinds: readonly string[];
  /** The UIDs of what the drain has already had to leave. */
  readonly staying?: { has(uid: string): boolean };
}

/** For objects that the app's releases installed. */
export interface ReleasePermit {
  /**
   * Only `destroy`, of the whole stack, covers the claims and volumes that are declared. `recreate` is for an object
   * that is about to be created again.
   */
  readonly operation: "deploy" | "destroy" | "recreate";
  readonly stack: StackIdentity;
  readonly keepClaims?: boolean;
  readonly harmlessKinds: readonly string[];
  /** Whether it belongs to a plain `helm_release` of the stack's that Helm is about to uninstall. */
  isUninstalled?(item: Item): boolean;
  /** Why the app still wants an object, or may. */
  whyWanted(item: Item): string | undefined;
  /** Whether a claim or volume is the stack's to this day, rather than one that left the code earlier. */
  isDeclared(item: Item): boolean;
}

export function drainPermit(input: DrainInput): DrainPermit {
  return {
    operation: "drain",
    scope: new Scope({ ...input, scope: input.scope ?? (input.wholeCluster === true ? undefined : {}) }),
    deleteVolumeClaims: input.deleteVolumeClaims === true,
    // A controller that has its kind drained has said that its objects may go.
    harmlessKinds: [
      ...(input.harmlessKinds ?? []),
      ...(input.rules ?? []).map(({ apiGroup, kind }) => `${apiGroup}/${kind}`),
    ],
  };
}
