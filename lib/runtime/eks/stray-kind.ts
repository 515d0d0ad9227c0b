import type { EksStraysInput, StrayDescription } from "../../program/eks-input";
import type { Aws } from "./sweep-cli";

export const DESCRIPTION: StrayDescription = "kube-lifecycle deployment ";

/** How to find, judge and delete one kind of object that carries a deployment's ID. */
export interface Kind {
  readonly noun: string;
  list(cli: Aws, input: EksStraysInput): Promise<string[]>;
  isUsed(cli: Aws, name: string, input: EksStraysInput): Promise<boolean>;
  /** False, and nothing done, where the object could also be one that somebody has kept. It is only reported then. */
  remove(cli: Aws, name: string): Promise<unknown>;
}
