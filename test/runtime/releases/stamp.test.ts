import { readDocs } from "../../../lib/runtime/releases/documents";
import { stampDocs, stampOf, writeManifest } from "../../../lib/runtime/releases/stamp";

const stamp = { stackId: "abc", stack: "main", id: "web", stage: "workloads", fingerprint: "f" };

function annotationsOf(...objects: object[]) {
  const docs = readDocs(objects.map((object) => `---\n${JSON.stringify(object)}\n`).join(""));
  const manifest = writeManifest(stamp, stampDocs(docs, "shop", stamp));
  expect(stampOf(manifest)).toEqual(stamp);
  return readDocs(manifest).map(({ metadata }) => metadata.annotations!);
}

const object = (kind: string, metadata: object, spec?: object) => ({
  ...{ apiVersion: kind === "StatefulSet" ? "apps/v1" : "v1", kind, metadata, spec },
});

test("every object has Helm's keep policy, and says whether the chart asked for it", () => {
  const annotations = { "helm.sh/resource-policy": " Keep" };
  const found = annotationsOf(
    object("ConfigMap", { name: "a", labels: [], annotations: null }),
    object("ConfigMap", { name: "b", annotations }),
  );
  expect(found.map((one) => [one["helm.sh/resource-policy"], one["kube-lifecycle/retention"]])).toEqual([
    ["keep", "held"],
    ["keep", "own"],
  ]);
});

test("a Secret names the claims of its release that are in its namespace", () => {
  const found = annotationsOf(
    object("Secret", { name: "key" }),
    object("Secret", { name: "far", namespace: "other" }),
    object("PersistentVolumeClaim", { name: "files" }),
    object("StatefulSet", { name: "db" }, { volumeClaimTemplates: [{ metadata: { name: "data" } }] }),
  );
  expect(found.map((one) => one["kube-lifecycle/unlocks"])).toEqual(["data-db-*,files", ...Array(3).fill(undefined)]);
});
