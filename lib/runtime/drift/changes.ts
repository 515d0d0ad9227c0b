/** What Helm's merge of a document does to a live object, worked out without the API server. */
import { isDeepStrictEqual } from "node:util";
import { isMap } from "../../protocol/json";
import { isNamedList, Step } from "../../protocol/patch-input";
import { HELM_POLICY, KEEP, RETENTION } from "../gate/marks";
import { valueAt } from "../patches/fields";
import { Doc } from "../releases/documents";
import type { Difference } from "./compare";

const QUANTITY = /^([+-]?[\d.]+(?:e\d+)?)([numkKMGTPE]?)(i?)$/;

/**
 * `before` is what Helm compares it with. With `resets`, a field that both have is set back if somebody has edited it,
 * as Helm does for built-in kinds.
 */
export function changedFields(
  doc: Doc,
  before: Doc | undefined,
  live: object | undefined,
  resets: boolean,
): Difference[] {
  const within = (wanted: unknown, old: unknown, present: unknown, path: Step[]): Difference[] => {
    const isSame = isDeepStrictEqual(wanted, old);
    // The API server drops unknown fields and empty ones, but no key of these maps and no item of a list.
    const isKept = /^(data|metadata)$/.test(String(path[0])) || typeof path.at(-1) !== "string";
    if (isSame && (!resets || (present === undefined && !isKept))) return [];
    const both = [wanted, old].filter((one) => one !== undefined && !isDeepStrictEqual(one, []));
    const steps: Step[] = both.every(isMap)
      ? Object.keys(Object.assign({}, ...both))
      : both.every(isNamedList)
        ? [...new Set(both.flat().map(({ name }) => name))].map((name) => ({ name }))
        : [];
    const at = (parent: unknown, step: Step): unknown => valueAt(parent, [step]);
    // An item's name is in its path, unless that is all there is to it.
    const inner = steps.filter((step) => step !== "name" || typeof path.at(-1) !== "object" || steps.length === 1);
    if (inner.length > 0)
      return inner.flatMap((step) => within(at(wanted, step), at(old, step), at(present, step), [...path, step]));

    const change = { path, deployed: wanted, live: typeof old === "object" && covers(present, old) ? old : present };
    if (wanted === undefined) return old !== undefined && present !== undefined ? [change] : [];
    if (present === undefined) return isSame && covers(present, wanted) ? [] : [change];
    const isNewList = Array.isArray(wanted) && !isSame && old !== undefined && covers(present, old);
    return isNewList || !covers(present, wanted) ? [change] : [];
  };
  return within(contentOf(doc), before && contentOf(before), live, []);
}

/** What the code says of an object, in the form that the API server stores, and without the library's own marks. */
export function contentOf({ kind, object, metadata }: Doc): Record<string, unknown> {
  const { annotations = {}, labels = {} } = metadata;
  const isOurs = (key: string): boolean =>
    (key.startsWith("kube-lifecycle/") && key !== KEEP) ||
    (key === HELM_POLICY && (annotations[RETENTION] ?? "own") !== "own");
  const theirs = (marks: object): object | undefined => {
    const entries = Object.entries(marks).filter(([key]) => !isOurs(key));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const content = {
    ...object,
    apiVersion: undefined,
    kind: undefined,
    status: undefined,
    metadata: {
      ...metadata,
      name: undefined,
      namespace: undefined,
      annotations: theirs(annotations),
      labels: theirs(labels),
    },
  };
  if (kind !== "Secret" || !isMap(object.stringData)) return content;
  const encoded = Object.entries(object.stringData).map(([key, text]) => [
    key,
    Buffer.from(String(text ?? "")).toString("base64"),
  ]);
  return { ...content, stringData: undefined, data: { ...(object.data as object), ...Object.fromEntries(encoded) } };
}

/** Whether a live value is what the API server makes of this one, with its defaults and its own spelling of amounts. */
export function covers(live: unknown, wanted: unknown): boolean {
  if (live === undefined || live === null)
    return !wanted || (typeof wanted === "object" && Object.keys(wanted).length === 0);
  if (Array.isArray(wanted))
    return Array.isArray(live) && live.length === wanted.length && wanted.every((item, at) => covers(live[at], item));
  if (isMap(wanted))
    return isMap(live) && Object.entries(wanted).every(([key, item]) => item === null || covers(live[key], item));
  if (String(live) === String(wanted) || (typeof wanted === "bigint" && Number(wanted) === live)) return true;
  // Text that only looks like a number, such as a version, is stored as it is.
  const isAmount = typeof wanted === "number" || [live, wanted].some((one) => /[a-z]$/i.test(String(one)));
  return isAmount && amountOf(live) === amountOf(wanted);
}

/** NaN for what is no quantity. */
function amountOf(value: unknown): number {
  const [, digits, prefix, binary] = QUANTITY.exec(String(value)) ?? [];
  const power = prefix ? "num kMGTPE".indexOf(prefix.replace("K", "k")) - 3 : 0;
  return Number((Number(digits) * (binary ? 1024 : 1000) ** power).toPrecision(15));
}
