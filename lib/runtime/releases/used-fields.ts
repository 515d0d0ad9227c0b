/** A field that leaves a CRD's schema is lost from each object at its next write. So one that is in use stays. */
import { isDeepStrictEqual } from "node:util";
import { isMap } from "../../protocol/json";
import { Session } from "../cluster/session";
import { ApiError } from "../errors";
import { KubeObject } from "../kube/types";
import { some } from "../output";
import { Doc, marked, withFields } from "./documents";

/** On a CRD: the fields that it has only because objects use them. */
export const KEPT_FIELDS = "kube-lifecycle/kept-fields";
const ANY = "x-kubernetes-preserve-unknown-fields";

export interface Schema {
  readonly type?: string;
  readonly default?: unknown;
  readonly properties?: Record<string, Schema>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly [ANY]?: boolean;
  readonly "x-kubernetes-embedded-resource"?: boolean;
}

interface Spec {
  readonly group: string;
  readonly names: { readonly plural: string };
  readonly conversion?: { readonly strategy?: string };
  readonly versions?: { name: string; served?: boolean; storage?: boolean; schema?: { openAPIV3Schema?: Schema } }[];
}

export async function keepUsedFields({ client }: Session, doc: Doc, live: KubeObject): Promise<Doc> {
  const [spec, old] = [doc.object.spec as Spec | undefined, live.spec as Spec];
  const kept = new Set<string>();
  const versions: Spec["versions"] = [];
  for (const version of spec?.versions ?? []) {
    // Without a webhook, all versions show the same fields.
    const isConverted = spec!.conversion?.strategy === "Webhook";
    const before =
      old.versions?.find(({ name }) => name === version.name) ??
      old.versions?.find(({ storage }) => storage && version.storage && !isConverted);
    const [from, to] = [before?.schema?.openAPIV3Schema, version.schema?.openAPIV3Schema];
    if (!from || !to || !before!.served || isDeepStrictEqual(withUsed(from, to, undefined, [], new Set()), to)) {
      versions.push(version);
      continue;
    }
    const objects = await client
      .list(`/apis/${old.group}/${before!.name}/${old.names.plural}`)
      .catch((error: unknown) => {
        if (!(error instanceof ApiError)) throw error;
        return undefined;
      });
    versions.push({ ...version, schema: { openAPIV3Schema: withUsed(from, to, objects, [], kept) } });
  }
  if (kept.size === 0) return doc;
  return marked(withFields(doc, { spec: { ...spec, versions } }), { [KEPT_FIELDS]: some([...kept].sort(), 20) });
}

/** `to`, with all that it would prune from `values`. If those are unknown, with all that it drops. */
export function withUsed(
  from: Schema,
  to: Schema,
  values: unknown[] | undefined,
  path: string[],
  kept: Set<string>,
): Schema {
  if (values?.length === 0) return to;
  if (to.items) {
    const items = values?.filter(Array.isArray).flat();
    return { ...to, items: withUsed(from.items ?? { [ANY]: !from.type }, to.items, items, path, kept) };
  }
  if (to.type !== "object") return to;
  const maps = values?.filter(isMap);
  const schemaOf = (key: string): Schema =>
    from.properties?.[key] ?? (isMap(from.additionalProperties) ? from.additionalProperties : { [ANY]: true });
  if (isMap(to.additionalProperties)) {
    const inner = withUsed(schemaOf(""), to.additionalProperties, maps?.flatMap(Object.values), [...path, "*"], kept);
    return { ...to, additionalProperties: inner };
  }
  const prunes = !to[ANY] && !to.additionalProperties;
  if (!maps && prunes && (from[ANY] || from.additionalProperties)) {
    kept.add([...path, "*"].join("."));
    return { ...to, [ANY]: true };
  }

  const isResource = path.length === 0 || to["x-kubernetes-embedded-resource"];
  const properties = { ...to.properties };
  for (const key of new Set(maps?.flatMap(Object.keys) ?? Object.keys(from.properties ?? {}))) {
    if (isResource && ["apiVersion", "kind", "metadata"].includes(key)) continue;
    const before = schemaOf(key);
    // A default is no sign of use.
    const used = maps
      ?.map((map) => map[key])
      .filter((one) => one !== undefined && !isDeepStrictEqual(one, before.default));
    if (Object.hasOwn(properties, key)) properties[key] = withUsed(before, properties[key], used, [...path, key], kept);
    else if (prunes && used?.length !== 0) {
      properties[key] = before;
      kept.add([...path, key].join("."));
    }
  }
  return Object.keys(properties).length > 0 ? { ...to, properties } : to;
}
