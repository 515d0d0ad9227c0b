import { ApiError } from "../../../lib/runtime/errors";
import { readDocs } from "../../../lib/runtime/releases/documents";
import { examine } from "../../../lib/runtime/releases/examine";
import { refuseRepeatedNames } from "../../../lib/runtime/releases/preflight";

const docOf = (apiVersion: string, kind: string, rest: object = {}) =>
  readDocs(JSON.stringify({ apiVersion, kind, metadata: { name: "web" }, ...rest }))[0];

/** Examines a chart's new object, for a cluster that has only kube-system and default, and finds this field invalid. */
async function examined(declared: object, namespace: string, field = "metadata.labels") {
  const request = async (_: string, path: string) => {
    if (!/\/(kube-system|default)\//.test(path)) throw new ApiError("namespace not found", 404, "NotFound", "");
    throw new ApiError("is invalid", 422, "Invalid", "", 0, [{ field, message: 'Invalid value: "hunter2!"' }]);
  };
  const discovery = { byVersion: async () => ({ apiVersion: "v1", plural: "pods", namespaced: true }) };
  const session = {
    client: { request, discovery },
    waiter: { until: (look) => look() },
    input: { marker: { namespace: "kube-system" } },
  };
  const rendering = {
    stack: { session, live: async () => undefined },
    declared: { chart: "x", ...declared },
    namespace,
  };
  return examine(rendering as any, { doc: docOf("v1", "Pod") }, false, true).catch((error) => error.problem);
}

test.each([
  [{ tokens: [["password"]] }, "default"],
  [{ tokens: [["password"]] }, "new"],
  [{ holdsSecrets: true }, "new"],
])("an invalid object of a chart with %j in the namespace %s never reaches Helm", async (declared, namespace) => {
  expect(await examined(declared, namespace)).toBe(
    "The API server rejects Pod web: metadata.labels: Invalid value. Values are not shown, as they may be secret.",
  );
});

test("a chart with no token is left to Helm, as is what another namespace's limits may cause", async () => {
  expect(await examined({}, "default")).toBeUndefined();
  expect(await examined({ holdsSecrets: true }, "new", "spec.containers[0].resources.requests")).toBeUndefined();
});

test.each([
  ["A1", "A1 B1 A2", true],
  ["A1 B1 A2", "A2 B2 A3", true],
  ["A1 B1 A2 B2", "A1 B1 A2 B2 C1", true],
  ["A1 B1 A2 B2", "A1 B1 A2 B2", false],
  ["A1 B1 A2", "A1 B1 A2 C1", false],
  ["A1", "A1 A2 B1", false],
])("Helm may fail to change the variables %s to %s: %s", (before, after, mayFail) => {
  const [old, doc] = [before, after].map((list) => {
    const env = list.split(" ").map(([name, value]) => ({ name, value }));
    return docOf("v1", "Pod", { spec: { containers: [{ name: "main", env }] } });
  });
  const check = expect(() => refuseRepeatedNames(doc, old));
  (mayFail ? check : check.not).toThrow("sets the variable A twice");
});
