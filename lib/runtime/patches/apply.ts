/** Applies one patch, after recording what it replaces. */
import { isDeepStrictEqual } from "node:util";
import { partition } from "es-toolkit/array";
import { isMap } from "../../protocol/json";
import { fieldName, fieldsOf, overlap, PatchInput, Step } from "../../protocol/patch-input";
import { nameOf } from "../cluster/item";
import { Failure, hasStatus, Transient } from "../errors";
import { areRelated } from "../gate/marks";
import { log } from "../output";
import { Stack } from "../releases/stack";
import { rejection } from "../releases/preflight";
import { valueAt, withValue } from "./fields";
import { Field, PatchRecord } from "./record";
import { Live, liveTarget, undo, write } from "./restore";

type Wish = [Step[], unknown];

interface Patched {
  /** The object without what the patch no longer sets, and with what it sets. */
  readonly base: unknown;
  readonly wanted: unknown;
  readonly leaving: Field[];
  readonly staying: Field[];
}

/** What a patch makes of an object. It changes nothing, and throws if a field is somebody else's. */
export function patched(stack: Stack, id: string, wishes: Wish[], live: Live, record: PatchRecord): Patched {
  const { identity } = stack;
  const { item, object } = live;
  const isTouched = ({ path }: Field): boolean => wishes.some(([one]) => overlap(one, path));
  const recorded = record.fieldsIn(object);
  for (const { path, stackId, follows, construct } of recorded.filter(isTouched)) {
    if (areRelated(identity, { id: stackId, follows })) continue;
    const problem = `${fieldName(path)} of ${nameOf(item)} is patched by ${construct} of another app or deployment.`;
    throw new Failure(`${problem} Nothing was changed.`, "Patch each field in one place only.");
  }
  const leaves = (field: Field): boolean =>
    !isAmong(wishes, field) && (isTouched(field) || (field.id === id && field.stackId === stack.id));
  const [leaving, others] = partition(recorded, leaves);
  const [base, staying] = undo(live, leaving, others);
  const wanted = wishes.reduce((all, [path, value]) => withValue(all, path, merged(valueAt(all, path), value)), base);
  return { base, wanted, leaving, staying };
}

function isAmong(wishes: Wish[], { path }: Field): boolean {
  return wishes.some(([one]) => isDeepStrictEqual(one, path));
}

/** Returns the name of the object's record. */
export async function applyPatch(stack: Stack, input: PatchInput): Promise<string> {
  const { session, identity } = stack;
  const { target, id, holdsSecrets: secret } = input;
  const live = await liveTarget(session, target);
  if (!live) throw new Transient("it has gone", "Deploy again.");
  const { item, object } = live;
  const record = await PatchRecord.of(session, { ...target, namespace: item.namespace });
  const wishes = wishesOf(input);
  const { base, wanted, leaving, staying } = patched(stack, id, wishes, live, record);
  try {
    const stored = await write(session, live, wanted, true);
    const fields = wishes.map(([path]): Field => {
      const earlier = staying.find((field) => isDeepStrictEqual(field.path, path));
      const depth = path.findIndex((_, index) => valueAt(base, path.slice(0, index + 1)) === undefined);
      return {
        ...(earlier ?? { path, old: valueAt(base, path), depth: depth < 0 ? path.length : depth }),
        stackId: stack.id,
        follows: identity.follows,
        id,
        construct: input.path,
        value: valueAt(stored, path),
        previous: earlier && { value: valueAt(object, path) },
        secret,
        computed: input.computed,
      };
    });
    const others = staying.filter((field) => !isAmong(wishes, field));
    // First, so that no kill loses an old value.
    await record.save(item.uid, [...others, ...fields, ...leaving]);
    await write(session, live, wanted);
    await record.save(item.uid, [...others, ...fields.map((field) => ({ ...field, previous: undefined }))]);
  } catch (error) {
    const holdsSecrets = secret || input.computed;
    if (!hasStatus(error, 400, 422) && !(holdsSecrets && hasStatus(error, 403, 500))) throw error;
    throw rejection({ holdsSecrets }, { ...target, metadata: object.metadata }, error, `Correct ${input.path}.`);
  }
  log(`Patched ${wishes.map(([path]) => fieldName(path)).join(", ")} of ${nameOf(item)}.`);
  return record.name;
}

/** An empty map asks only that the field be there. */
function merged(present: unknown, value: unknown): unknown {
  return isMap(value) ? (present ?? value) : (value ?? undefined);
}

/** A Secret's `stringData` is never stored, so it counts as `data`. */
export function wishesOf({ target, patch }: Pick<PatchInput, "target" | "patch">): Wish[] {
  const encoded = (value: unknown): unknown =>
    typeof value === "string" ? Buffer.from(value).toString("base64") : value;
  return fieldsOf(JSON.parse(patch))
    .filter(([path]) => path.length > 0)
    .map(([[first, ...rest], value]) =>
      target.kind === "Secret" && first === "stringData"
        ? [["data", ...rest], encoded(value)]
        : [[first, ...rest], value],
    );
}
