import { AssertionError } from "node:assert";
import { findCycle } from "../inspect/cycle";
import { describeCycle, label } from "../inspect/explain";
import { findTraps } from "../inspect/traps";
import { orderOf, Subject, Within } from "./order";
import { Claim, claimOrder, claimStage, describeFailure, StageReference } from "./verdicts";

/** Throws unless a deploy finishes `first` before it starts `second`. `within` is needed when both are names. */
export function assertCreatedBefore(first: Subject, second: Subject, within?: Within): void {
  enforce(claimOrder("deploy", first, second, within), assertCreatedBefore);
}

/** Throws unless a destroy removes `first` before it starts on `second`. `within` is needed when both are names. */
export function assertDestroyedBefore(first: Subject, second: Subject, within?: Within): void {
  enforce(claimOrder("destroy", first, second, within), assertDestroyedBefore);
}

/** Throws unless `subject` lies between the checkpoints of the stage. `within` is needed when both are names. */
export function assertInStage(subject: Subject, stage: StageReference, within?: Within): void {
  enforce(claimStage(subject, stage, within), assertInStage);
}

/** Throws on whatever `kube-lifecycle check` would report, including the traps that are only warnings at synth. */
export function assertNoTraps(within: Within): void {
  const { _graph: graph, _stacks: stacks } = orderOf(within);
  const findings = findTraps(graph).filter(
    ({ block, accepted }) => accepted === undefined && stacks.includes(block.stack),
  );
  const problems = [
    ...stacks.map(findCycle).flatMap((cycle) => (cycle ? describeCycle(cycle) : [])),
    ...findings.map(({ trap, block, problem, remedy }) => `${trap}: ${label(block)}\n  ${problem} ${remedy}`),
  ];
  if (problems.length > 0) {
    throw new AssertionError({
      message: ["Expected no traps.", ...problems].join("\n\n"),
      stackStartFn: assertNoTraps,
    });
  }
}

function enforce(claim: Claim, stackStartFn: (...args: never[]) => void): void {
  if (!claim.holds) throw new AssertionError({ message: describeFailure(claim), stackStartFn });
}
