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
