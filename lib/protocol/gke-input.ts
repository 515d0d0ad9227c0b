/** The inputs of the commands for GKE. The rules of ./input.ts hold here too. */
import type { BaseInput, MarkerInput } from "./input";

/** `gke-hand-over`: runs just before a pool is deleted, and holds it until its successor is Ready. */
export interface PoolHandOverInput extends BaseInput {
  /** The ID that it shares with its successor. */
  readonly id: string;
  /** Changes whenever its Terraform address does. */
  readonly key: string;
  /** Its name in GKE. */
  readonly name: string;
  readonly marker: MarkerInput;
}

export interface DeclaredPool extends Pick<PoolHandOverInput, "id" | "key"> {
  /** Absent if it is a token. */
  readonly name?: string;
  readonly minimum: number;
}

/** In `KUBE_LIFECYCLE_DECLARED`: the pools of today's configuration. */
export interface PoolsDeclared {
  readonly pools: DeclaredPool[];
}
