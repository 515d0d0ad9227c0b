/** CDKTF's resolver is slow on every key and string, token or not, and walks a stack three times. */
import { IResolvable, IResolveContext, ResolveOptions, Token, Tokenization } from "cdktf";
import { pure } from "./pure-tokens";

/** The start of a string, list or map token, or the end of a number token in a string. */
const MAY_HOLD_TOKEN = /\{TfToken\[|e\+\d{3}/;
const ONE_TOKEN = /^\$\{TfToken\[[\w:.-]+\]\}$/;
/** Tokens for numbers and for lists of numbers lie far below this. */
const LOWEST_PLAIN_NUMBER = -1e280;
/** What a map token holds. CDKTF refuses them anywhere else. */
const PLACEHOLDERS = new Set<unknown>([
  Token.STRING_MAP_TOKEN_VALUE,
  Token.NUMBER_MAP_TOKEN_VALUE,
  Token.ANY_MAP_TOKEN_VALUE,
]);

const decoded = new Map<string, unknown>();

/** A token whose result is complete, so that CDKTF does not search it for more. */
export function completeToken(produce: (context: IResolveContext) => unknown): IResolvable {
  return pure({
    creationStack: [],
    resolve(context: IResolveContext): undefined {
      context.registerPostProcessor({ postProcess: () => produce(context) });
    },
  });
}

/** While `work` runs, plain data is copied here, and only the rest reaches CDKTF's resolver. The results are the same. */
export function withQuickResolver<T>(work: () => T): T {
  const { resolve } = Tokenization;
  Tokenization.resolve = (value: unknown, options: ResolveOptions): unknown => {
    try {
      return copy(value, (rest) => resolve.call(Tokenization, rest, options));
    } catch {
      // Only CDKTF's own walk can say where in the value the fault is.
      return resolve.call(Tokenization, value, options);
    }
  };
  try {
    return work();
  } finally {
    Tokenization.resolve = resolve;
  }
}

function copy(value: unknown, resolve: (rest: unknown) => unknown): unknown {
  if (isPlain(value)) return value;
  if (typeof value === "string") return resolve(ONE_TOKEN.test(value) ? tokenBehind(value) : value);
  if (Array.isArray(value) && !value.some(isListToken)) {
    return value.map((item) => copy(item, resolve)).filter((item) => item !== undefined);
  }
  if (!isRecord(value)) return resolve(value);
  const result: Record<string, unknown> = {};
  for (const key in value) {
    if (value[key] === undefined) continue;
    if (!isPlain(key)) return resolve(value);
    const item = copy(value[key], resolve);
    if (item !== undefined) result[key] = item;
  }
  return result;
}

function tokenBehind(encoded: string): unknown {
  if (!decoded.has(encoded)) decoded.set(encoded, Tokenization.reverseString(encoded).firstToken ?? encoded);
  return decoded.get(encoded);
}

function isPlain(value: unknown): boolean {
  if (typeof value === "string") return !MAY_HOLD_TOKEN.test(value) && !PLACEHOLDERS.has(value);
  if (typeof value === "number") return value > LOWEST_PLAIN_NUMBER && !PLACEHOLDERS.has(value);
  return value === null || value === undefined || typeof value === "boolean";
}

function isListToken(item: unknown): boolean {
  return typeof item === "string" ? item.includes("#{TfToken[") : typeof item === "number" && !isPlain(item);
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.getPrototypeOf(value) === Object.prototype && !Tokenization.isResolvable(value);
}
