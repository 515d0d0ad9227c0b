import { LiveValue, Patch } from "cdktf-kube-lifecycle";
import { setUp } from "../wiring/support";

const target = { apiVersion: "v1", kind: "ConfigMap", namespace: "kube-system", name: "coredns" };

test.each<[string, object, RegExp]>([
  ["a target with no name", { target: { ...target, name: "" } }, /\[main\/dns\] target has no name/],
  ["an empty patch", { patch: {} }, /patch sets no field/],
  ["text", { patch: "data: {}" }, /patch sets no field/],
  ["a new name", { patch: { metadata: { name: "other" } } }, /patch sets metadata.name/],
  ["a status", { patch: { status: { ready: true } } }, /patch sets status.ready/],
  ["a directive", { patch: { spec: { env: [{ name: "A", $patch: "delete" }] } } }, /directive spec.env\[A\].\$patch/],
  ["too much", { patch: { data: { a: "x".repeat(2 ** 16) } } }, /larger than 64 KiB/],
  ["another patch's field", { patch: { data: null } }, /data is also patched by main\/first/],
])("a Patch refuses %s", (_, props, message) => {
  const { stack, cluster } = setUp();
  new Patch(stack, "first", { cluster, target, patch: { data: { first: "1" } } });
  expect(() => new Patch(stack, "dns", { cluster, target, patch: { data: { a: "b" } }, ...props })).toThrow(message);
});

test.each<[string, object, RegExp]>([
  ["JSONPath", { field: "{.data.a}" }, /field is "\{.data.a\}", which is not valid/],
  ["a Secret", { target: { ...target, kind: "Secret" } }, /target is a Secret/],
])("a LiveValue refuses %s", (_, props, message) => {
  const { stack, cluster } = setUp();
  expect(() => new LiveValue(stack, "value", { cluster, target, field: "data.a", ...props })).toThrow(message);
});
