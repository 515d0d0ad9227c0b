import { structuredPatch } from "diff";
import { dump } from "js-yaml";
import { ACTIONS, Change, FieldChange } from "../../protocol/diff";
import { byText } from "../../util/collections";
import { objectLabel } from "../label";

export const NO_CHANGE = "The next deploy changes nothing in the cluster.";
/** A longer value gets lines of its own. */
const MAX_INLINE = 100;
/** Beyond this many changed lines, finding the shortest difference takes too long. */
const MAX_EDITS = 2000;

const SIGNS: Record<Change["action"], string> = {
  block: "!",
  delete: "-",
  recreate: "±",
  keep: "=",
  unknown: "?",
  adopt: "<",
  move: ">",
  change: "~",
  create: "+",
};

/** What concerns data comes first, and then what is hardest to undo. */
export function inOrder(changes: Change[]): Change[] {
  const rank = ({ data, action }: Change): number => (data ? 0 : ACTIONS.length) + ACTIONS.indexOf(action);
  return changes.toSorted(byText(labelOf)).sort((a, b) => rank(a) - rank(b));
}

export function asText(changes: Change[]): string {
  if (changes.length === 0) return NO_CHANGE;
  const sections = sectionsOf(changes).map(([heading, listed]) => {
    const lines = listed.flatMap((change) => {
      const { action, construct, stack, fields = [] } = change;
      const why = whyOf(change);
      const head = `  ${SIGNS[action]} ${action} ${labelOf(change)} (${construct ?? stack})${why && `: ${why}`}`;
      return [head, ...fields.flatMap(linesOf).map((line) => `      ${line}`)];
    });
    return [`${heading}:`, ...lines.map(printable)].join("\n");
  });
  return [...sections, summaryOf(changes)].join("\n\n");
}

export function sectionsOf(changes: Change[]): [string, Change[]][] {
  const [data, rest] = [changes.filter((one) => one.data), changes.filter((one) => !one.data)];
  const sections: [string, Change[]][] = [
    ["These concern data", data],
    [data.length > 0 ? "Other changes" : "Changes", rest],
  ];
  return sections.filter(([, listed]) => listed.length > 0);
}

export function summaryOf(changes: Change[]): string {
  const words = (action: string): string =>
    ({ block: "to stop the deploy", unknown: "not fully known" })[action] ?? `to ${action}`;
  const counts = ACTIONS.map((action) => [changes.filter((one) => one.action === action).length, words(action)]);
  return `${counts.flatMap(([count, what]) => (count ? `${count} ${what}` : [])).join(", ")}.`;
}

export function labelOf(change: Change): string {
  const { kind, name, construct, stack } = change;
  return kind ? objectLabel(change) : (name ?? (construct ? "the release" : `the stack ${stack}`));
}

export function whyOf({ hook, reason }: Change): string {
  return [hook && `it is a ${hook} hook`, reason].filter(Boolean).join("; ");
}

/** Each begins with `+`, `-`, `~` or a space. */
export function linesOf({ field, before, after, hidden, knownAtApply, random }: FieldChange): string[] {
  const mark = random ? "(random)" : knownAtApply ? "(known at apply)" : hidden === "both" && "(hidden)";
  if (mark) return [`~ ${field}: ${before === undefined ? "" : `${JSON.stringify(before)} -> `}${mark}`];
  const isShort = (value: unknown): boolean =>
    !/\\n/.test(JSON.stringify(value) ?? "") && (JSON.stringify(value) ?? "").length <= MAX_INLINE;
  const old = hidden ? "(hidden)" : JSON.stringify(before);
  if (isShort(before) && isShort(after)) {
    if (after === undefined) return [`- ${field}: ${old}`];
    return [
      old === undefined ? `+ ${field}: ${JSON.stringify(after)}` : `~ ${field}: ${old} -> ${JSON.stringify(after)}`,
    ];
  }
  const [from, to] = [hidden ? old : before, after].map((value) =>
    value === undefined ? "" : typeof value === "string" ? value.replace(/\n?$/, "\n") : dump(value, { lineWidth: -1 }),
  );
  const all = (sign: string, text: string): string[] =>
    text
      .split("\n")
      .slice(0, -1)
      .map((line) => sign + line);
  const hunks = structuredPatch("", "", from, to, "", "", { context: 2, maxEditLength: MAX_EDITS })?.hunks;
  const lines = hunks?.flatMap((hunk, at) => [...(at > 0 ? [" …"] : []), ...hunk.lines]) ?? [
    ...all("-", from),
    ...all("+", to),
  ];
  return [`~ ${field}:`, ...lines.map((line) => `${line[0]}   ${line.slice(1)}`)];
}

/** So that no value can move a terminal's cursor, or start a line of its own. */
export function printable(line: string): string {
  return line.replace(/[\p{Cc}\u2028\u2029]/gu, (char) => (char === "\t" ? char : " "));
}
