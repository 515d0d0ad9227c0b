import { isMap } from "../protocol/json";

export type Json = Readonly<Record<string, unknown>>;

/** Terraform's JSON syntax gives a repeatable block as an object or as a list of objects. */
export function objects(value: unknown): Json[] {
  return (Array.isArray(value) ? value : [value]).filter(isMap);
}

/** The labelled children of a block, in either form, without comments. */
export function entries(value: unknown): [string, unknown][] {
  return objects(value).flatMap((object) => Object.entries(object).filter(([key]) => key !== "//"));
}

/** Every value at a dotted path, such as "kubernetes.token", through blocks in either form. */
export function valuesAt(value: unknown, path: string): unknown[] {
  let values = [value];
  for (const key of path.split(".")) values = values.flatMap(objects).map((object) => object[key]);
  return values.flat().filter((item) => item !== undefined && item !== null);
}

export function stringsAt(value: unknown, path: string): string[] {
  return valuesAt(value, path).filter((item) => typeof item === "string");
}
