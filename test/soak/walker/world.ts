import type { Deployment, Site } from "../../e2e/edits/site";
import type { Author } from "./author";
import type { Dice } from "./dice";

/** What the parts of a walk share. */
export interface World {
  readonly site: Site;
  readonly app: Deployment;
  readonly author: Author;
  readonly dice: Dice;
  /** Adds a line to the account of the current step. */
  note(line: string): void;
}
