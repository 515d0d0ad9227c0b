import { IConstruct } from "constructs";
import { fail } from "./errors";

/** The value of a prop that has two names: the one that all clouds share, and this cloud's own. */
export function eitherName<T extends object, K extends keyof T & string>(
  scope: IConstruct,
  props: T,
  common: K,
  own: K,
): T[K] {
  if (props[common] !== undefined && props[own] !== undefined) {
    fail(scope, `Both ${common} and ${own} are set, which are two names for one setting.`, `Keep ${common}.`);
  }
  return props[common] ?? props[own];
}
