import { CHECKPOINTS, STAGES } from "../model/names";
import { Json } from "./json";

export { CHECKPOINTS, STAGES };
export type StageName = (typeof STAGES)[number];
type CheckpointName = (typeof CHECKPOINTS)[number];

/** One synthesized stack, from memory or from cdktf.out. */
export interface StackSource {
  readonly name: string;
  /** The construct path, which differs from the name for a stack below another construct. */
  readonly path: string;
  /** The construct paths of the stacks that are deployed first. */
  readonly dependencies: readonly string[];
  readonly config: Json;
  readonly directory?: string;
}

export interface Stack extends StackSource {
  /** By address. */
  readonly blocks: Map<string, Block>;
  readonly needs: Stack[];
  readonly chains: Chain[];
}

export type BlockKind = "resource" | "data" | "ephemeral" | "module" | "provider" | "local" | "output";

/** A vertex of the graph. */
export interface Block {
  readonly stack: Stack;
  readonly kind: BlockKind;
  /** The type of a resource or data source, or the name of a provider; else the kind. */
  readonly type: string;
  readonly address: string;
  /** The construct path, or the stack's path and the address where CDKTF records none. */
  readonly path: string;
  readonly config: Json;
  readonly needs: Edge[];
  readonly neededBy: Edge[];
  /** Set on the library's checkpoints. */
  checkpoint?: CheckpointName;
  /** The role of one of the library's own probes, guards and markers. */
  plumbing?: string;
  /** The cluster and stage that the library assigned. */
  member?: { readonly chain: Chain; readonly stage: StageName };
  /** Whether an import block targets it. */
  imported?: boolean;
}

export type EdgeKind = "reference" | "depends_on" | "provider" | "import" | "remote state" | "stack dependency";

/** `from` waits for `to`. */
export interface Edge {
  readonly from: Block;
  readonly to: Block;
  readonly kind: EdgeKind;
  /** The argument of `from` that holds a reference. */
  readonly argument?: string;
}

/** One cluster's checkpoints and plumbing in one stack. */
export interface Chain {
  readonly stack: Stack;
  /** The construct path of the cluster. */
  readonly cluster: string;
  readonly platform: string;
  readonly owned: boolean;
  /** In the order of CHECKPOINTS. The first of two stacks has only the first. */
  readonly checkpoints: readonly (Block | undefined)[];
  readonly members: readonly Block[];
  readonly plumbing: readonly Block[];
}

/** Whether Terraform creates and destroys it. */
export function isManaged(block: Block): boolean {
  return block.kind === "resource" || block.kind === "module";
}

/** Whether it only carries values from one block to another. */
export function isConduit(block: Block): boolean {
  return block.kind === "local" || block.kind === "output" || block.type === "terraform_remote_state";
}

/** A problem with the user's input, which the command prints without a stack trace. */
export class InspectError extends Error {}
