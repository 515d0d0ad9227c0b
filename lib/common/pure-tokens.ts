/** Tells the tokens that only compute a value from those that run a user's code, which may do anything. */
import { ComplexList, IResolvable, Token, Tokenization } from "cdktf";

const OWN = Symbol("own token");
/** The bases of CDKTF's references, expressions and nested attributes. It exports neither. */
const PURE = [Token.asAny("").constructor, Object.getPrototypeOf(ComplexList) as typeof ComplexList];

/** Marks a token of the library's, such as a `Lazy`, as free of side effects. An unmarked one only slows the synth. */
export function pure<T>(token: T): T {
  const behind = Tokenization.isResolvable(token) ? [token] : Tokenization.reverse(token);
  for (const resolvable of behind) Object.assign(resolvable, { [OWN]: true });
  return token;
}

export function isPure(token: IResolvable): boolean {
  return OWN in token || PURE.some((base) => token instanceof base);
}
