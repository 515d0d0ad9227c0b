import { Annotations, Token } from "cdktf";
import { IConstruct } from "constructs";

/** Every message gives the construct path, the problem with its value, and the remedy. */
export function describe(scope: IConstruct, problem: string, remedy: string): string {
  return `[${scope.node.path}] ${problem} ${remedy}`;
}

export function fail(scope: IConstruct, problem: string, remedy: string): never {
  throw new Error(describe(scope, problem, remedy));
}

/** Says it once, however often the app is wired. */
export function warn(scope: IConstruct, problem: string, remedy: string): void {
  const message = `${problem} ${remedy}`;
  if (!scope.node.metadata.some(({ data }) => data === message)) Annotations.of(scope).addWarning(message);
}

/** Whether a value is given and holds no token, so that it can be checked at synth. */
export function isKnown<T>(value: T | undefined): value is T {
  return value !== undefined && !Token.isUnresolved(value);
}

export function ifKnown<T>(value: T | undefined): T | undefined {
  return isKnown(value) ? value : undefined;
}

/** `rule` completes "Use …". */
export function checkPattern(
  scope: IConstruct,
  prop: string,
  value: string | undefined,
  pattern: RegExp,
  rule: string,
): void {
  if (isKnown(value) && !(typeof value === "string" && pattern.test(value))) {
    fail(scope, `${prop} is ${JSON.stringify(value)}, which is not valid.`, `Use ${rule}.`);
  }
}

export function checkInteger(
  scope: IConstruct,
  prop: string,
  value: number | undefined,
  min: number,
  max: number = Infinity,
): void {
  if (isKnown(value) && !(Number.isInteger(value) && value >= min && value <= max)) {
    const range = max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`;
    fail(scope, `${prop} is ${value}.`, `Use a whole number ${range}.`);
  }
}

/** `bounds` has two props, the lower first. */
export function checkBounds(scope: IConstruct, bounds: Record<string, number>): void {
  const [[lower, min], [upper, max]] = Object.entries(bounds);
  if (isKnown(min) && isKnown(max) && min > max) {
    fail(scope, `${lower} (${min}) is above ${upper} (${max}).`, "Lower the one or raise the other.");
  }
}

export function checkNamespace(scope: IConstruct, prop: string, value: string | undefined): void {
  const rule = "at most 63 lower-case letters, digits and hyphens, with no hyphen at either end";
  checkPattern(scope, prop, value, /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, rule);
}

/** For the few props that decide which resources exist, which Terraform cannot leave until later. */
export function requireKnown(scope: IConstruct, prop: string, value: unknown): void {
  if (value !== undefined && Token.isUnresolved(value)) {
    fail(scope, `${prop} is a token, but it decides which resources are synthesized.`, "Give it a plain value.");
  }
}

/** An address would hold the token's number. `what` is such as "A pool". */
export function checkId(scope: IConstruct, what: string, id: string): void {
  if (Token.isUnresolved(id)) {
    const problem = `${what}'s ID is a token, so an unrelated edit can change its Terraform address and replace it.`;
    fail(scope, problem, "Give it a plain ID, and move what is deployed with moveFromId.");
  }
}
