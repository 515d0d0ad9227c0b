import {
  App,
  DefaultTokenResolver,
  Fn,
  Lazy,
  StringConcat,
  TerraformLocal,
  TerraformStack,
  TerraformVariable,
  Testing,
  Token,
  Tokenization,
} from "cdktf";
import fc from "fast-check";
import { ClusterConnection, ExistingCluster } from "../../lib";
import { withQuickResolver } from "../../lib/common/resolve";
import { hcl, text } from "../../lib/common/text";
import { awkwardText } from "./awkward-text";

const stack = new TerraformStack(Testing.app(), "stack");
const variable = new TerraformVariable(stack, "x", {});
const resolver = new DefaultTokenResolver(new StringConcat());

function outcome(value: unknown) {
  try {
    return { value: Tokenization.resolve(value, { scope: stack, resolver }) };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

const tokens = [
  variable.stringValue,
  variable.numberValue,
  variable.booleanValue,
  variable.listValue,
  Token.asNumberList(variable.value),
  Token.asStringMap(variable.value),
  Token.asNumberMap(variable.value),
  `port ${variable.numberValue}`,
  `\${upper(${variable.stringValue})}`,
  Fn.upper(variable.stringValue),
  Lazy.anyValue({ produce: () => undefined }),
  Lazy.stringValue({ produce: () => "late" }),
  Token.asString(Lazy.anyValue({ produce: () => ({ nested: [variable.stringValue] }) })),
  hcl`lower(${text(`a ${variable.stringValue}`)})`,
];
const faults = [
  () => 1,
  variable.listValue[0],
  Token.asNumberList(variable.value)[0],
  Token.STRING_MAP_TOKEN_VALUE,
  Token.NUMBER_MAP_TOKEN_VALUE,
  Token.ANY_MAP_TOKEN_VALUE,
];
const plain = fc.oneof(awkwardText, fc.double(), fc.boolean(), fc.constantFrom(null, undefined, "1e+300", new Date(0)));
const key = fc.oneof({ arbitrary: awkwardText, weight: 5 }, fc.constant(variable.stringValue));
const treeOf = (leaf: fc.Arbitrary<unknown>) =>
  fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie("tree"), { maxLength: 4 }),
      fc.dictionary(key, tie("tree"), { maxKeys: 4, noNullPrototype: true }),
    ),
  })).tree;

test.each([
  ["plain data and tokens", tokens],
  ["what CDKTF refuses", faults],
])("gives CDKTF's own results and errors for %s", (_, special) => {
  fc.assert(
    fc.property(treeOf(fc.oneof(plain, fc.constantFrom<unknown>(...special))), (value) => {
      expect(withQuickResolver(() => outcome(value))).toStrictEqual(outcome(value));
    }),
    { seed: 20260101, numRuns: 500 },
  );
});

test("leaves a circular value to CDKTF's error", () => {
  const circle: any = {};
  circle.next = circle;

  expect(withQuickResolver(() => outcome(circle)).error).toMatch(/circular reference/);
});

test("CDKTF is as it was after a synth, even one that fails", () => {
  const before = Tokenization.resolve;
  const app = new App({ outdir: Testing.app().outdir });
  const own = new TerraformStack(app, "own");
  new ExistingCluster(own, "cluster", { connection: ClusterConnection.fromKubeconfig({ context: "prod" }) });
  let during;
  const produce = () => {
    during = Tokenization.resolve;
    throw new Error("no value");
  };
  new TerraformLocal(own, "local", Lazy.anyValue({ produce }));

  expect(() => app.synth()).toThrow("no value");
  expect(during).not.toBe(before);
  expect(Tokenization.resolve).toBe(before);
});
