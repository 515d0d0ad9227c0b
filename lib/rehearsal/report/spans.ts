/** Reads Terraform's progress off the timeline. */
import { Placement } from "../../inspect/placement";
import type { Block, Stack } from "../../inspect/model";
import { walk } from "../../inspect/reach";
import type { RehearsalSpan } from "../../protocol/rehearsal";
import { originalAddress } from "../copy/skip";
import type { TimelineEvent } from "../sandbox/support/timeline";

const STARTS: Record<string, RehearsalSpan["action"]> = {
  creating: "create",
  modifying: "update",
  importing: "import",
  destroying: "destroy",
};
const ENDS: typeof STARTS = { created: "create", modified: "update", imported: "import", destroyed: "destroy" };

/** The block of an instance. `stacks` has the newer app first, and then the older one for what has left the code. */
export function blockOf(stacks: readonly Stack[], stackName: string, instance: string): Block | undefined {
  const address = instance.replace(/\[.*$/, "");
  const candidates = stacks.filter(({ name }) => name === stackName);
  return candidates.map(({ blocks }) => blocks.get(originalAddress(address, blocks.values()))).find(Boolean);
}

export function spansOf(events: TimelineEvent[], stacks: readonly Stack[], from: number, to: number): RehearsalSpan[] {
  const seconds = (at: number) => Math.round(at - from) / 1000;
  const placements = new Map(stacks.map((stack) => [stack, new Placement(stack)]));
  const spans: (RehearsalSpan & { block?: Block })[] = [];
  for (const { name, at, detail } of events) {
    const [, verb, address] = /^(\w+) (.*)$/.exec(name) ?? [];
    const stack: string | undefined = detail?.stack;
    if (typeof stack !== "string") continue;
    if (STARTS[verb]) {
      const block = blockOf(stacks, stack, address);
      const stage = block && placements.get(block.stack)!.placeOf(block)?.stage;
      const about = {
        path: block?.path ?? `${stack}/${address}`,
        stage,
        checkpoint: block?.checkpoint,
        plumbing: !!block?.plumbing,
      };
      const times = { start: seconds(at), end: seconds(to), finished: false, onLongestPath: false };
      spans.push({ stack, address, action: STARTS[verb], ...about, ...times, block });
    } else {
      const open = spans.findLast(
        (one) => !one.finished && one.stack === stack && one.address === address && one.action === ENDS[verb],
      );
      if (open) Object.assign(open, { end: seconds(at), finished: true });
    }
  }
  markLongestPath(spans);
  return spans.map((span) => ({ ...span, block: undefined }));
}

/** From the span that ended last, back through whichever of those that it waited for ended last. */
function markLongestPath(spans: (RehearsalSpan & { block?: Block })[]): void {
  const last = (some: typeof spans) =>
    some.reduce<(typeof spans)[0] | undefined>((a, b) => (a && a.end > b.end ? a : b), undefined);
  for (let span = last(spans); span;) {
    Object.assign(span, { onLongestPath: true });
    const { block, action, start, stack } = span;
    const awaited = block && walk([block], action === "destroy" ? "neededBy" : "needs", () => true);
    const earlier = spans.filter((other) => !other.onLongestPath && other.end <= start);
    span = last(
      earlier.filter(
        (other) => other.stack !== stack || other.block === block || (other.block && awaited?.has(other.block)),
      ),
    );
  }
}
