import type { PolicyStatement } from "../../eks/types";

export type Conditions = Record<string, Record<string, string[]>>;

/** `names` are separated by white space, and each follows the prefix: `actions("ec2:Describe", "Vpcs Subnets")`. */
export function actions(prefix: string, names: string): string[] {
  return names
    .trim()
    .split(/\s+/)
    .map((name) => prefix + name);
}

/** A statement that holds when all of the conditions do. */
export function allow(allowed: string[], resources: string[], ...all: Conditions[]): PolicyStatement {
  const conditions: Conditions = {};
  for (const [operator, tests] of all.flatMap((one) => Object.entries(one))) {
    conditions[operator] = { ...conditions[operator], ...tests };
  }
  return { actions: allowed, resources, conditions: all.length > 0 ? conditions : undefined };
}

export function equals(key: string, ...values: string[]): Conditions {
  return { StringEquals: { [key]: values } };
}

export function present(key: string): Conditions {
  return { Null: { [key]: ["false"] } };
}

export function absent(key: string): Conditions {
  return { Null: { [key]: ["true"] } };
}
