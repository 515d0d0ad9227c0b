import { deployedBy } from "../../../lib/runtime/gate/applications";
import { isApplied } from "../../../lib/runtime/teardown/suspension";

const metadata = { name: "app" };
const entry = (kind: string, namespace?: string, group = "", name = "db") => ({ group, kind, namespace, name });
describe("what an object deployed", () => {
  test("is read from Argo CD's status", () => {
    const status = { resources: [{ kind: "Namespace", name: "db" }, entry("StatefulSet", "shop", "apps")] };
    expect(deployedBy({ metadata, status }).inventory).toEqual([
      entry("Namespace"),
      entry("StatefulSet", "shop", "apps"),
    ]);
  });

  test("is read from Flux's status", () => {
    const entries = [{ id: "_db__Namespace" }, { id: "shop_a__b_apps_StatefulSet" }];
    expect(deployedBy({ metadata, status: { inventory: { entries } } }).inventory).toEqual([
      entry("Namespace"),
      entry("StatefulSet", "shop", "apps", "a__b"),
    ]);
  });

  test.each([
    [{ destination: { server: "https://kubernetes.default.svc" } }, false],
    [{ destination: { name: "in-cluster" } }, false],
    [{}, false],
    [{ destination: { server: "https://kubernetes.default.svc.example.com" } }, true],
    [{ destination: { name: "production" } }, true],
    [{ kubeConfig: { secretRef: { name: "production" } } }, true],
  ])("with %j, is in another cluster: %s", (spec, remote) => {
    expect(deployedBy({ metadata, spec }).remote).toBe(remote);
  });
});

test.each([
  [{ spec: { suspend: true } }, { spec: { suspend: true, path: "x" } }, true],
  [{ spec: { suspend: true } }, { spec: {} }, false],
  [{ spec: { policy: { automated: null } } }, { spec: {} }, true],
  [{ spec: { policy: { automated: null } } }, { spec: { policy: { automated: {} } } }, false],
  [{ list: [1] }, { list: [1, 2] }, false],
])("the patch %j has nothing to change in %j: %s", (patch, object, expected) => {
  expect(isApplied(patch, object)).toBe(expected);
});
