/** Asks the API server about a change before Helm makes it, as Helm's own error quotes the whole object, secrets too. */
import { isDeepStrictEqual } from "node:util";
import { groupOf } from "../../protocol/kinds";
import { DATA_KINDS, DeclaredRelease } from "../../protocol/release-input";
import { isMap } from "../../protocol/json";
import { insist } from "../cluster/calls";
import { groupKind, isCustomGroup } from "../cluster/item";
import { ApiError, Cause, Failure, hasStatus } from "../errors";
import { KubeObject } from "../kube/types";
import { excerpt, some } from "../output";
import { conditionOf, WithConditions } from "../probe/check";
import { apply, pathOfDoc } from "./apply";
import { Doc, Head, withFields } from "./documents";
import { refuseImmutable } from "./immutable";
import { Rendering } from "./ownership";

const IMMUTABLE = /immutable|may not change|may not be changed|updates to .* are forbidden|pod updates may not/;
/** The parts of the API server's complaints that never hold a value. */
const SAFE =
  /unknown field "[^"]*"|duplicate field "[^"]*"|cannot unmarshal \w+|into Go struct field \S+ of type \S+|illegal base64 data|quantities must match|field is immutable|^(Invalid|Required|Unsupported|Duplicate) value|^Forbidden|^Too (long|many)/g;

type Secrecy = Pick<DeclaredRelease, "holdsSecrets" | "tokens">;

/** A token may be sensitive, though no SecretValue says so. */
export function mayHoldSecrets({ holdsSecrets, tokens }: Secrecy): boolean {
  return !!holdsSecrets || tokens !== undefined;
}

/** Throws if the object is not valid. A manifest's is held to its schema, as kubectl would. */
export async function checkValid({ stack: { session }, declared, namespace }: Rendering, doc: Doc): Promise<void> {
  if (session.preview) return;
  const query = { dryRun: "All", fieldValidation: declared.chart ? "Ignore" : "Strict" };
  // A create is validated before its name is found to be taken.
  const create = async (one: Doc): Promise<unknown> => {
    const path = await pathOfDoc(session, one, namespace);
    const options = { query, body: one.text, contentType: "application/yaml" };
    if (!path) return undefined;
    return insist(() => session.client.request("POST", path.replace(/\/[^/]+$/, ""), options)).catch(
      (error: unknown) => error,
    );
  };
  let error = await create(doc);
  // But only once its namespace is found, so another stands in for one that is yet to be created.
  const standsIn = hasStatus(error, 404) && mayHoldSecrets(declared);
  if (standsIn)
    error = await create(withFields(doc, { metadata: { ...doc.metadata, namespace: session.input.marker.namespace } }));
  if (!(error instanceof ApiError)) return;
  // That one's LimitRange may have filled in resources.
  const isFault = ({ field, message = "" }: Cause): boolean =>
    !!field && !/already allocated/.test(message) && !(standsIn && field.includes(".resources."));
  const undecodable = error.status === 400 && /cannot be handled as|strict decoding/.test(error.message);
  // A webhook or a quota may judge a create otherwise than the real change, so those are left to Helm.
  const invalid = error.reason === "Invalid" && error.causes.some(isFault) && !/admission/i.test(error.message);
  if (undecodable || invalid) throw rejection(declared, doc, error, "Correct it.");
}

type Variable = { name?: string } | null;

/**
 * Helm's patch to a list of variables has all entries of one name side by side. If it also has an entry that the list
 * has between them, it is refused for its order, with an error that quotes it.
 */
export function refuseRepeatedNames(doc: Doc, before: Doc): void {
  const listsIn = (value: unknown, path: string): [string, Variable[]][] =>
    path.endsWith("/env") && Array.isArray(value)
      ? [[path, value]]
      : Object.entries(isMap(value) || Array.isArray(value) ? value : {}).flatMap(([key, one]) =>
          listsIn(one, `${path}/${Array.isArray(value) ? (one as Variable)?.name : key}`),
        );
  const old = new Map(listsIn(before.object.spec, ""));
  for (const [path, list] of isCustomGroup(groupOf(doc.apiVersion)) ? [] : listsIn(doc.object.spec, "")) {
    if (isDeepStrictEqual(old.get(path), list)) continue;
    const entriesOf = (all: Variable[] = [], name?: string): Variable[] => all.filter((one) => one?.name === name);
    // Entries of one name may be paired with each other's old values.
    const mayBePatched = (name?: string): boolean =>
      entriesOf(list, name).length > 1 || !isDeepStrictEqual(entriesOf(list, name), entriesOf(old.get(path), name));
    const names = list.map((one) => one?.name);
    const twice = names.find((name, at) =>
      names.slice(at, names.lastIndexOf(name)).some((other) => other !== name && mayBePatched(other)),
    );
    if (twice === undefined) continue;
    throw new Failure(
      `${doc.kind} ${doc.metadata.name} sets the variable ${twice} twice. Helm may fail to change that list, and would then print its secrets.`,
      "Set it once.",
    );
  }
}

/** Whether the live object has to be deleted and created again. Throws if it has to, and may not. */
export async function needsRecreating(
  rendering: Rendering,
  doc: Doc,
  live: KubeObject,
  before: Doc | undefined,
): Promise<boolean> {
  const { stack, declared, namespace } = rendering;
  const kind = groupKind(doc);
  const isJob = kind === "batch/Job";
  // What a failed deploy left is tried again.
  if (isJob && !before && conditionOf(live as WithConditions, "Failed")?.status === "True") return true;
  if (isJob && before) return !isDeepStrictEqual(workOf(before), workOf(doc));
  try {
    if (stack.session.preview) await refuseImmutable(stack.session, doc, live, before);
    else await apply(stack.session, doc, namespace, { dryRun: "All" });
    return false;
  } catch (error) {
    if (!hasStatus(error, 422) || !error.causes.some(({ message = "" }) => IMMUTABLE.test(message))) return false;
    if (DATA_KINDS.includes(kind)) {
      throw rejection(declared, doc, error, "Set the field back. It is never recreated, as that would lose its data.");
    }
    if (isJob || declared.recreate) return true;
    const remedy =
      "Set the field back, or set recreateOnImmutableChange: true to have the object deleted and created anew.";
    throw rejection(declared, doc, error, remedy);
  }
}

export function rejection(declared: Secrecy, doc: Head, error: ApiError, remedy: string): Failure {
  const mayBeSecret = mayHoldSecrets(declared);
  const said = (message: string = ""): string =>
    mayBeSecret || message.length > 300 ? (message.match(SAFE)?.join(" ") ?? "not accepted") : excerpt(message);
  const causes = error.causes.filter(({ field }) => field).map(({ field, message }) => `${field}: ${said(message)}`);
  const hidden = mayBeSecret ? " Values are not shown, as they may be secret." : "";
  const why = causes.length > 0 ? some(causes, 5, "; ") : said(error.message.replace(/^.*? answered \d+: /, ""));
  return new Failure(`The API server rejects ${doc.kind} ${doc.metadata.name}: ${why}.${hidden}`, remedy);
}

/** A Job's spec, less what can be changed while it runs. */
function workOf({ object }: Doc): unknown {
  return { ...(object.spec as object), suspend: undefined, parallelism: undefined };
}
