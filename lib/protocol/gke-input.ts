/** The inputs of the commands for GKE. The rules of ./input.ts hold here too. */
import type { BaseInput, MarkerInput } from "./input";

/** `gke-hand-over`: runs just before a pool is deleted, and holds it until its successor is Ready. */
export interface PoolHandOverInput extends BaseInput {
  /** The ID that it shares with its successor. */
  readonly id: string;
  /** Its name in GKE. */
  readonly name: string;
  readonly marker: MarkerInput;
}

/** In `KUBE_LIFECYCLE_DECLARED`: the pools of today's configuration that have `successorFirst`. */
export interface PoolsDeclared {
  readonly pools: { readonly id: string; readonly name: string; readonly minimum: number }[];
}
