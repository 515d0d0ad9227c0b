import { IConstruct } from "constructs";
import type { Chain } from "./chain";
import type { Stage } from "./stage";

/** What the library knows about one app. */
export interface Registry {
  readonly chains: Chain[];
  readonly hooks: (() => void)[];
  /** Whether `app.synth()` is under way. */
  synthesizing: boolean;
  /** The JSON of each stack that the synth under way has audited and not yet written. */
  readonly audited: Map<IConstruct, unknown>;
  /** How many constructs each stack had when the app was last wired. */
  wiredSize?: Map<IConstruct, number>;
}

export interface Placement {
  explicit?: Stage;
  default?: Stage;
  /** Where the last wiring put it. */
  wired?: Stage;
  /** Marks the library's own machinery, and says what it is for. */
  role?: string;
  /** Machinery that the wiring orders by hand, outside any stage. */
  pinned?: boolean;
}

const registries = new WeakMap<IConstruct, Registry>();
const placements = new WeakMap<IConstruct, Placement>();

export function registryOf(scope: IConstruct): Registry {
  const { root } = scope.node;
  if (!registries.has(root)) registries.set(root, { chains: [], hooks: [], synthesizing: false, audited: new Map() });
  return registries.get(root)!;
}

export function placementOf(construct: IConstruct): Placement {
  if (!placements.has(construct)) placements.set(construct, {});
  return placements.get(construct)!;
}

/** Keeps a construct of the library's own, and all below it, out of every stage. */
export function pin<T extends IConstruct>(construct: T, role: string): T {
  Object.assign(placementOf(construct), { role, pinned: true });
  return construct;
}
