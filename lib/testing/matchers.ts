// Only so that the augmentation below finds its module here. Neither the output nor its types keep this import.
import type {} from "expect";
import { Subject, Within } from "./order";
import { Claim, claimOrder, claimStage, describeFailure, StageReference } from "./verdicts";

/** The matchers that `expect.extend(orderMatchers)` adds. `within` is needed when both sides are names. */
export interface OrderMatchers<R = void> {
  /** A deploy finishes this before it starts `other`. */
  toBeCreatedBefore(other: Subject, within?: Within): R;
  /** A destroy removes this before it starts on `other`. */
  toBeDestroyedBefore(other: Subject, within?: Within): R;
  /** This lies between the checkpoints of the stage. */
  toBeInStage(stage: StageReference, within?: Within): R;
}

/** What a matcher returns to jest's `expect`. */
export interface MatcherResult {
  /** Whether the claim holds, before any `.not`. */
  readonly pass: boolean;
  /** The text of a failure, with the path that exists or the edge that is missing. */
  message(): string;
}

/** For `expect.extend`. An unknown name throws, so that `.not` never passes on a typo. */
export const orderMatchers = {
  toBeCreatedBefore: (subject: Subject, other: Subject, within?: Within): MatcherResult =>
    resultOf(claimOrder("deploy", subject, other, within)),
  toBeDestroyedBefore: (subject: Subject, other: Subject, within?: Within): MatcherResult =>
    resultOf(claimOrder("destroy", subject, other, within)),
  toBeInStage: (subject: Subject, stage: StageReference, within?: Within): MatcherResult =>
    resultOf(claimStage(subject, stage, within)),
};

function resultOf(claim: Claim): MatcherResult {
  return { pass: claim.holds, message: () => describeFailure(claim) };
}

/* eslint-disable @typescript-eslint/no-namespace, @typescript-eslint/no-empty-object-type -- how jest is extended */
declare global {
  namespace jest {
    interface Matchers<R> extends OrderMatchers<R> {}
  }
}

// For `import { expect } from "@jest/globals"`.
declare module "expect" {
  interface Matchers<R> extends OrderMatchers<R> {}
}
