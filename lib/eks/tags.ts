import { Fn, Token } from "cdktf";

type Tags = Record<string, string>;

/** The later map wins. Either may be a token as a whole, which cannot be spread. */
export function mergeTags(first: Tags | undefined, second: Tags | undefined): Tags | undefined {
  if (!first || !second) return first ?? second;
  if (!Token.isUnresolved(first) && !Token.isUnresolved(second)) return { ...first, ...second };
  return Fn.merge([first, second]);
}
