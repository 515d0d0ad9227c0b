import { Fn, Lazy, TerraformOutput, TerraformStack, TerraformVariable, Testing, Token } from "cdktf";
import fc from "fast-check";
import { parse } from "yaml";
import { deepText, hcl, json, text } from "../../lib/terraform/text";
import { hasToken } from "../../lib/util/tokens";
import { awkwardText } from "./awkward-text";

const RUNS = { seed: 20260101, numRuns: 300 };
const VALUE = "«the variable»";
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\" };

/** As much of Terraform's template language as these tests need. Any other directive or expression is an error. */
function evaluate(source: string): string {
  let at = 0;
  const take = (prefix: string) => source.startsWith(prefix, at) && (at += prefix.length);
  const expect = (prefix: string) => take(prefix) || raise(`no ${prefix}`);
  const raise = (problem: string): never => {
    throw new Error(`${problem} at ${at} in ${source}`);
  };
  const expression = (): string => {
    if (take("var.x")) return VALUE;
    if (take('"')) return template(true);
    const upper = take("upper");
    expect("(");
    const inner = expression();
    expect(")");
    return upper ? inner.toUpperCase() : inner;
  };
  const template = (quoted: boolean): string => {
    let result = "";
    while (quoted ? !take('"') : at < source.length) {
      if (at >= source.length || (quoted && /[\r\n]/.test(source[at]))) raise("an open string");
      if (take("$${")) result += "${";
      else if (take("%%{")) result += "%{";
      else if (take("%{")) raise("a directive");
      else if (take("${")) {
        result += expression();
        expect("}");
      } else if (quoted && take("\\u")) result += String.fromCharCode(parseInt(source.slice(at, (at += 4)), 16));
      else if (quoted && take("\\")) result += ESCAPES[source[at++]] ?? raise("a bad escape");
      else result += source[at++];
    }
    return result;
  };
  return template(false);
}

function synthesized(make: (variable: string) => unknown): any {
  const stack = new TerraformStack(Testing.app(), "stack");
  const variable = new TerraformVariable(stack, "x", { type: "string" });
  new TerraformOutput(stack, "out", { value: { wrapped: make(variable.stringValue) } });
  return stack.toTerraform().output.out.value.wrapped;
}

test("the evaluator refuses text that was not escaped", () => {
  for (const source of ["${HOME}", "%{ if x }", '${"\n"}']) expect(() => evaluate(source)).toThrow();
});

test("text stays text", () => {
  fc.assert(
    fc.property(awkwardText, (value) => evaluate(synthesized(() => text(value))) === value),
    RUNS,
  );
});

test("a token resolves, whatever stands on either side of it", () => {
  fc.assert(
    fc.property(awkwardText, awkwardText, (before, after) => {
      const expected = before + VALUE + after;
      expect(evaluate(synthesized((x) => text(before + x + after)))).toBe(expected);
      expect(evaluate(synthesized((x) => hcl`upper(${before + x + after})`))).toBe(expected.toUpperCase());
    }),
    RUNS,
  );
});

test("escaped text can go into one of CDKTF's functions", () => {
  fc.assert(
    fc.property(awkwardText, (before) => {
      expect(evaluate(synthesized((x) => Fn.upper(text(before + x))))).toBe((before + VALUE).toUpperCase());
    }),
    RUNS,
  );
});

test("a document is the same to a JSON parser and to a YAML parser", () => {
  const documents = fc.dictionary(awkwardText, fc.oneof(awkwardText, fc.array(awkwardText), fc.integer()), {
    noNullPrototype: true,
    maxKeys: 4,
  });
  fc.assert(
    fc.property(documents, (value) => {
      const document = evaluate(synthesized(() => json(value)));
      expect(JSON.parse(document)).toEqual(value);
      expect(parse(document, { version: "1.1" })).toEqual(value);
    }),
    RUNS,
  );
});

test("keys are escaped too", () => {
  expect(synthesized(() => deepText({ "${a}": ["%{b}", 1] }))).toMatchObject({
    "$${a}": ["%%{b}", 1],
  });
});

test("a token is found at any depth, and syntax that looks like one is not", () => {
  const token = Lazy.stringValue({ produce: () => "a" });
  expect([{ a: [{ b: `x${token}` }] }, { [token]: 1 }, [Lazy.numberValue({ produce: () => 1 })]].map(hasToken)).toEqual(
    [true, true, true],
  );
  expect(hasToken({ a: "${var.x}", b: null })).toBe(false);
});

test("a map token whose key was changed is refused, and never written out", () => {
  const [[key, value]] = Object.entries(Token.asStringMap(Lazy.anyValue({ produce: () => ({ a: "b" }) })));
  expect(() => synthesized(() => json({ [`p/${key}`]: value }))).toThrow(/tokenized map/i);
});
