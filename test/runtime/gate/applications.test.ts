import type { Item } from "../../../lib/runtime/cluster/item";
import { deployedBy, reachOf } from "../../../lib/runtime/gate/applications";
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
      entry("StatefulSet", "shop", "apps", "a:b"),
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
  ["kustomize.toolkit.fluxcd.io/v1", "Kustomization", { prune: true }, 1],
  ["kustomize.toolkit.fluxcd.io/v1", "Kustomization", { prune: false, deletionPolicy: "Delete" }, 1],
  ["kustomize.toolkit.fluxcd.io/v1", "Kustomization", { prune: false, deletionPolicy: "MirrorPrune" }, 0],
  ["kustomize.toolkit.fluxcd.io/v1", "Kustomization", { prune: true, deletionPolicy: "Orphan" }, 0],
  ["helm.toolkit.fluxcd.io/v2", "HelmRelease", { suspend: true }, 0],
  ["example.com/v1", "Kustomization", { suspend: true }, 1],
])("deleting a %s %s with %j takes %i objects along", (apiVersion, kind, spec, count) => {
  const item = { resource: { apiVersion, kind }, finalizers: [] } as unknown as Item;
  const status = { inventory: { entries: [{ id: "shop_data__PersistentVolumeClaim" }] } };
  expect(reachOf(item, { metadata, spec, status })).toHaveLength(count);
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
