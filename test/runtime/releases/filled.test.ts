import { withFilled } from "../../../lib/runtime/drift/filled";
import { docOf } from "../../../lib/runtime/releases/documents";

const HEAD = { apiVersion: "v1", kind: "Secret", metadata: { name: "a" } };

test.each([
  ["an empty key of data", { data: { a: "", b: "eA==" } }, { data: { a: "eQ==", b: "eA==" } }],
  ["data with nothing below it", { data: null }, { data: { a: "eQ==", b: "eg==" } }],
  ["an empty key of stringData", { stringData: { a: "", b: "x" } }, { stringData: { b: "x" } }],
  ["no other empty field", { type: "" }, { type: "" }],
])("a repair leaves what was written into %s", (_, deployed, applied) => {
  const live = { ...HEAD, type: "other", data: { a: "eQ==", b: "eg==" } };
  expect(withFilled(docOf({ ...HEAD, ...deployed }), live).object).toEqual({ ...HEAD, ...applied });
});
