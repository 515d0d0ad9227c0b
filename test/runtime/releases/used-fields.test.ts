import { Schema, withUsed } from "../../../lib/runtime/releases/used-fields";

const text = { type: "string" };
const map = (properties: Record<string, Schema>): Schema => ({ type: "object", properties });
const list = (items: Schema): Schema => ({ type: "array", items });
const each = (additionalProperties: Schema): Schema => ({ type: "object", additionalProperties });
const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

test.each<[string, Schema, Schema, unknown[] | undefined, string[]]>([
  ["one that is used", map({ a: text, b: text, c: text }), map({ a: text }), [{ a: "x" }, { b: "x" }], ["spec.b"]],
  ["one in a list", list(map({ a: text, b: text })), list(map({ a: text })), [[{ b: "x" }]], ["spec.b"]],
  ["one in a map's values", each(map({ a: text, b: text })), each(map({ a: text })), [{ k: { b: "x" } }], ["spec.*.b"]],
  ["one that was only preserved", open, map({ a: text }), [{ a: "x", b: 1 }], ["spec.b"]],
  ["none that is still preserved", map({ a: text }), open, [{ a: "x" }], []],
  ["none that has only its default", map({ a: { ...text, default: "x" } }), map({}), [{ a: "x" }], []],
  ["all, if the objects cannot be listed", map({ a: text, b: text }), map({}), undefined, ["spec.a", "spec.b"]],
  ["anything that was preserved, likewise", open, map({ a: text }), undefined, ["spec.*"]],
])("of the fields that leave a schema it keeps %s", (_, from, to, specs, expected) => {
  const kept = new Set<string>();
  const objects = specs?.map((spec) => ({ apiVersion: "v1", kind: "Thing", metadata: {}, spec }));
  const result = withUsed(map({ spec: from }), map({ spec: to }), objects, [], kept);

  expect([...kept]).toEqual(expected);
  const again = new Set<string>();
  withUsed(map({ spec: from }), result, objects, [], again);
  expect([...again]).toEqual([]);
});
