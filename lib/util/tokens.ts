import { DefaultTokenResolver, StringConcat, Token, Tokenization } from "cdktf";
import { IConstruct } from "constructs";

/** A string token, or a number token that was put into a string. */
export const TOKEN = /(\$\{TfToken\[[^\]]+\]\}|-8\.\d+e\+298)/;

const resolver = new DefaultTokenResolver(new StringConcat());

/** A value as the stack of `scope` would write it. */
export function resolveNow(scope: IConstruct, value: unknown): unknown {
  return Tokenization.resolve(value, { scope, resolver, preparing: false });
}

/** Whether there is a token anywhere in a value. */
export function hasToken(value: unknown): boolean {
  if (typeof value === "string") return TOKEN.test(value);
  if (value === null || value === undefined) return false;
  if (isOpaque(value)) return true;
  return typeof value === "object" && Object.entries(value).some(([key, item]) => hasToken(key) || hasToken(item));
}

/** A value as JSON with its tokens blanked, because their numbers depend on the order of calls. */
export function withoutTokens(value: unknown): string {
  const blanked = JSON.stringify(value, (_, item: unknown) => (isOpaque(item) ? "" : item));
  return blanked.replace(new RegExp(TOKEN, "g"), "");
}

/** Whether a value is, as a whole, a token for a number, list, map or anything else but a string. */
export function isOpaque(value: unknown): boolean {
  if (typeof value === "number") return Token.isUnresolved(value);
  if (value === null || typeof value !== "object") return false;
  if (Array.isArray(value)) return value.length === 1 && Token.isUnresolved(value);
  return Tokenization.isResolvable(value) || Object.keys(value).some((key) => key.includes("&{TfToken["));
}

/** Each token in a value, without the text around it. */
export function tokensIn(value: unknown): unknown[] {
  if (typeof value === "string") return value.match(new RegExp(TOKEN, "g")) ?? [];
  if (isOpaque(value)) return [value];
  return typeof value === "object" && value !== null ? Object.entries(value).flat().flatMap(tokensIn) : [];
}
