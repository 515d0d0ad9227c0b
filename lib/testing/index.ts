export { assertCreatedBefore, assertDestroyedBefore, assertInStage, assertNoTraps } from "./assertions";
export { orderMatchers } from "./matchers";
export type { MatcherResult, OrderMatchers } from "./matchers";
export { Order, orderSnapshot } from "./order";
export type { OrderSnapshotOptions, Subject, Within } from "./order";
export type { StageReference } from "./verdicts";
export { rehearse } from "./rehearse";
export type { Rehearsal } from "./rehearse";
export type {
  RehearsalChange,
  RehearsalFailure,
  RehearsalOptions,
  RehearsalPhase,
  RehearsalPhaseName,
  RehearsalReport,
  RehearsalSettings,
  RehearsalSpan,
} from "../protocol/rehearsal";
