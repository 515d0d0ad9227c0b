import { Block, InspectError } from "../inspect/model";
import { Phase, Verdict } from "../inspect/relation";
import type { RehearsalPhase, RehearsalSpan } from "../protocol/rehearsal";

/** @internal Whether a rehearsal finished with all of `firsts` before it started on any of `seconds`. */
export function judgeHistory(
  phases: readonly RehearsalPhase[],
  firsts: Block[],
  seconds: Block[],
  phase: Phase,
): Verdict {
  const verb = phase === "deploy" ? "created" : "destroyed";
  const actions = phase === "deploy" ? ["create", "import"] : ["destroy"];
  let offset = 0;
  const spans = phases.flatMap(({ spans: own, seconds: length }) => {
    const shifted = own.map((span) => ({ ...span, start: span.start + offset, end: span.end + offset }));
    offset += length;
    return shifted.filter(({ action }) => actions.includes(action));
  });
  const [early, late] = [firsts, seconds].map((blocks): RehearsalSpan[] => {
    const found = spans.filter(({ path }) => blocks.some((block) => block.path === path));
    // So that `.not` never passes on something that did not happen.
    if (found.length === 0) throw new InspectError(`${blocks[0].path} was never ${verb} in this rehearsal.`);
    return found;
  });
  const last = early.reduce((a, b) => (a.end > b.end ? a : b));
  const first = late.reduce((a, b) => (a.start < b.start ? a : b));
  const ended = last.finished ? `was ${verb} at ${last.end.toFixed(2)} s` : "did not finish";
  return {
    holds: early.every(({ finished }) => finished) && last.end <= first.start,
    explanation: `${last.path} ${ended}, and Terraform started on ${first.path} at ${first.start.toFixed(2)} s.`,
  };
}
