import { Construct } from "constructs";
import { parseObjects } from "../../lib/constructs/yaml";

const parse = (yaml: string) => parseObjects(new Construct(undefined as never, "root"), yaml);

test.each([
  ["a: 1\nb: 2\na: 3", 3],
  ["a: 1\n---\nlist:\n  - b: 1\n    'b': 2", 5],
  ["a: {b: 1, b: 2}", 1],
])("a repeated key is refused with its line: %j", (yaml, line) => {
  expect(() => parse(yaml)).toThrow(`yaml is not valid at line ${line} (duplicate key)`);
});

test("a key may return in another map, and may override a merged one", () => {
  expect(parse("a: &a {x: 1}\nb: &b {z: 1}\nc:\n  <<: *a\n  <<: *b\n  x: 2")).toEqual([
    { a: { x: 1 }, b: { z: 1 }, c: { x: 2, z: 1 } },
  ]);
});

test("what a merge key brings replaces the keys before it, as in kubectl", () => {
  expect(parse("a: &a {x: 1, 80: a}\nb:\n  x: 2\n  <<: *a\n  80: b")[0]).toMatchObject({ b: { x: 1, 80: "b" } });
});

test("JSON objects in a row are each a document", () => {
  expect(parse('{"a": "}{"}\n{"b": {"c": 1}} {"d": 1}\n')).toEqual([{ a: "}{" }, { b: { c: 1 } }, { d: 1 }]);
});

test("nested brackets are refused before they fill the memory", () => {
  expect(() => parse("[".repeat(8_000_000))).toThrow(/not valid at line 1 \(nesting/);
});

test.each(["!hun%ter^2", "*hunter2"])("no error quotes the value %s", (value) => {
  expect(() => parse(`password: ${value}`)).toThrow(/^(?!.*hun).*not valid at line/s);
});
