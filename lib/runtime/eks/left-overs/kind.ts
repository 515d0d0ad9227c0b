import type { EksLeftOversInput } from "../../../protocol/eks-input";
import type { Aws } from "../aws-cli";

/** How to find one kind of object that carries a deployment's ID. */
export interface Kind {
  readonly noun: string;
  /** The AWS CLI's arguments that delete one, up to its name. */
  readonly deletion: string;
  list(cli: Aws, input: EksLeftOversInput): Promise<string[]>;
  /** Reads the object itself, which throws if it has gone. False if it shows that its create was not cut off. */
  confirm(cli: Aws, name: string): Promise<boolean>;
}
