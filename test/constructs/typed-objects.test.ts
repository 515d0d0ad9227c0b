import { ApiObject, Chart, Testing } from "cdk8s";
import { Manifest } from "cdktf-kube-lifecycle";
import { ConfigMap } from "kubernetes-models/v1/ConfigMap";
import { block, setUp, synth } from "../wiring/support";

// The manual's examples show that these compile.

const PLAIN = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { b: "c" } };

function fromCdk8s() {
  const chart = new Chart(Testing.app(), "chart");
  new ApiObject(chart, "a", PLAIN);
  return chart.toJson();
}

test.each([
  ["kubernetes-models", () => [new ConfigMap({ metadata: PLAIN.metadata, data: PLAIN.data })]],
  ["cdk8s", fromCdk8s],
])("objects from %s become the same values as plain data", (_, objects) => {
  const { stack, cluster } = setUp();
  const { resource } = new Manifest(stack, "typed", { cluster, objects: objects() });
  expect(JSON.parse(block(synth(stack), resource).values[0])).toEqual({ objects: [PLAIN] });
});
