import { Construct } from "constructs";
import { SecretValue } from "../..";
import { hcl } from "../../terraform/text";
import { isOpaque } from "../../util/tokens";

export type Values = Record<string, unknown>;

export function isMap(value: unknown): value is Values {
  if (Object.prototype.toString.call(value) !== "[object Object]") return false;
  return !(value instanceof SecretValue) && !Construct.isConstruct(value) && !isOpaque(value);
}

/** Maps merge key by key, and anything else replaces. A map that only Terraform knows is merged there, one level deep. */
export function mergeValues(base: Values, overrides: Values): Values {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(overrides)) {
    if (value === undefined) continue;
    const own = merged.get(key);
    if (isMap(own) && isMap(value)) merged.set(key, mergeValues(own, value));
    else if (isMap(own) && isOpaque(value) && !Array.isArray(value)) merged.set(key, hcl`merge(${own}, ${value})`);
    else merged.set(key, value);
  }
  return Object.fromEntries(merged);
}

/** What the user's values hold at a dotted path, as far as synth can see. */
export function valueAt(values: unknown, path: string): unknown {
  return path.split(".").reduce((value, key) => (isMap(value) ? value[key] : undefined), values);
}

/** A name that the user's values set. Charts take an empty one for none. */
export function nameAt(values: unknown, path: string): string | undefined {
  const value = valueAt(values, path);
  return typeof value === "string" && value !== "" ? value : undefined;
}
