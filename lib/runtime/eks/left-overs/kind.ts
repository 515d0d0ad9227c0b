import type { EksLeftOversInput } from "../../../protocol/eks-input";
import type { Aws } from "../aws-cli";
import { Tags } from "../sweep-owners";

/** How to find, judge and delete one kind of object that carries a deployment's ID. */
export interface Kind {
  readonly noun: string;
  list(cli: Aws, input: EksLeftOversInput): Promise<string[]>;
  isUsed(cli: Aws, name: string, input: EksLeftOversInput): Promise<boolean>;
  tagsOf?(cli: Aws, name: string): Promise<Tags | undefined>;
  /** Absent where the object could also be one that somebody has kept. It is only reported then. */
  remove?(cli: Aws, name: string): Promise<unknown>;
}
