/** Reads Terraform's progress off the timeline. */
import { Placement } from "../../inspect/placement";
import type { Block, Stack } from "../../inspect/model";
import { stackPath, walk } from "../../inspect/reach";
import type { RehearsalSpan } from "../../protocol/rehearsal";
import { originalAddress } from "../copy/replace";
import type { TimelineEvent } from "../sandbox/support/timeline";

const STARTS: Record<string, RehearsalSpan["action"]> = {
  creating: "create",
  modifying: "update",
  importing: "import",
  destroying: "destroy",
};
const ENDS: typeof STARTS = { created: "create", modified: "update", imported: "import", destroyed: "destroy" };

/**
 * The block of an instance, or the stack's module that holds it. `stacks` has the newer app first, and then the older one
 * for what has left the code.
 */
export function blockOf(stacks: readonly Stack[], stackName: string, instance: string): Block | undefined {
  const [address] = /^(data\.|ephemeral\.)?[^.]*\.[^.[]*|/.exec(originalAddress(instance))!;
  return stacks.map(({ name, blocks }) => (name === stackName ? blocks.get(address) : undefined)).find(Boolean);
}

/** The user's address of the resource that an instance of the copy belongs to. */
export const withoutKeys = (instance: string): string =>
  originalAddress(instance).replace(/\[("(\\.|[^"\\])*"|\d+)\]/g, "");

/** The construct path, which in a module goes on with the addresses inside it. */
export function pathOf(stacks: readonly Stack[], stackName: string, instance: string): string {
  const block = blockOf(stacks, stackName, instance);
  if (block?.kind !== "module") return block?.path ?? `${stackName}/${instance}`;
  const address = withoutKeys(instance);
  return block.path + address.replace(/(module\.[\w-]+)\./g, "$1/").slice(block.address.length);
}

export function spansOf(events: TimelineEvent[], stacks: readonly Stack[], from: number, to: number): RehearsalSpan[] {
  const seconds = (at: number) => Math.round(at - from) / 1000;
  const placements = new Map(stacks.map((stack) => [stack, new Placement(stack)]));
  const spans: (RehearsalSpan & { block?: Block })[] = [];
  for (const { name, at, detail } of events) {
    const [, verb, instance = ""] = /^(\w+) (.*)$/.exec(name) ?? [];
    const address = originalAddress(instance);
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
    const { block, action, start } = span;
    const awaited = block && walk([block], action === "destroy" ? "neededBy" : "needs");
    // Stacks that do not depend on each other may have run at once.
    const inTurn = ({ stack: other }: Block) =>
      !!block && !!(stackPath(other, block.stack) ?? stackPath(block.stack, other));
    const earlier = spans.filter((other) => !other.onLongestPath && other.end <= start);
    span = last(
      earlier.filter(
        (other) => other.block === block || (other.block && (awaited?.has(other.block) || inTurn(other.block))),
      ),
    );
  }
}
