import { obstacle } from "../../../lib/runtime/teardown/scheduling";

const labels: Record<string, string> = { disk: "ssd", cores: "8" };
const node = (...taints: any[]) => ({ name: "a", taints, label: (key: string) => [labels[key]] });
const gpu = { key: "gpu", value: "yes", effect: "NoSchedule" };
const affinity = (...nodeSelectorTerms: any[]) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});

test.each([
  [{ operator: "Exists" }, true],
  [{ key: "gpu", operator: "Exists" }, true],
  [{ key: "gpu", value: "yes" }, true],
  [{ key: "gpu", value: "no" }, false],
  [{ key: "gpu" }, false],
  [{ key: "other", operator: "Exists" }, false],
  [{ key: "gpu", operator: "Exists", effect: "NoExecute" }, false],
])("the toleration %j gets past a taint: %s", (toleration, fits) => {
  expect(obstacle({ tolerations: [toleration] }, node(gpu)) === undefined).toBe(fits);
});

test.each([
  ["disk", "In", ["ssd"], true],
  ["disk", "NotIn", ["ssd"], false],
  ["zone", "NotIn", ["a"], true],
  ["zone", "Exists", undefined, false],
  ["zone", "DoesNotExist", undefined, true],
  ["cores", "Gt", ["4"], true],
  ["cores", "Lt", ["4"], false],
])("the affinity %s %s %j matches: %s", (key, operator, values, fits) => {
  expect(obstacle(affinity({ matchExpressions: [{ key, operator, values }] }), node()) === undefined).toBe(fits);
});

test("one term of an affinity is enough, and an empty one matches nothing", () => {
  expect(obstacle(affinity({}), node())).toMatch(/affinity/);
  expect(
    obstacle(affinity({}, { matchFields: [{ key: "metadata.name", operator: "In", values: ["a"] }] }), node()),
  ).toBeUndefined();
});

test("a preference is no obstacle, and a pod that names its node meets only NoExecute", () => {
  expect(obstacle({}, node({ ...gpu, effect: "PreferNoSchedule" }))).toBeUndefined();
  expect(obstacle({ nodeName: "a" }, node(gpu))).toBeUndefined();
  expect(obstacle({ nodeName: "a" }, node({ ...gpu, effect: "NoExecute" }))).toMatch(/gpu=yes:NoExecute/);
  expect(obstacle({ nodeName: "b" }, node())).toBe("is not the node b");
});

test("a label that an autoscaler may set to anything matches", () => {
  expect(obstacle({ nodeSelector: { zone: "a" } }, { taints: [], label: () => "any" })).toBeUndefined();
});
