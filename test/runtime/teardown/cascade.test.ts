import { cascadeRisk, deployedBy } from "../../../lib/runtime/teardown/cascade";
import { isApplied } from "../../../lib/runtime/teardown/gitops";
import { itemOf } from "../../../lib/runtime/teardown/item";
import { KeptClaims } from "../../../lib/runtime/teardown/kept-claims";
import { Scope } from "../../../lib/runtime/teardown/scope";

const metadata = { name: "app" };
const entry = (kind: string, namespace?: string, group = "", name = "db") => ({ group, kind, namespace, name });
const item = (apiVersion: string, kind: string) =>
  itemOf(
    { apiVersion, kind, plural: "", namespaced: true, verbs: [] },
    { metadata: { namespace: "shop", name: "db", uid: kind } },
  );
const kept = new KeptClaims([item("v1", "PersistentVolumeClaim"), item("apps/v1", "Deployment")]);

function risk(inventory: any[] | undefined, { drain = {}, remote = false, ...stakes }: any = {}) {
  const defaults = { deleteVolumeClaims: false, kept: new KeptClaims([]), kinds: ["Bundle"], anyRemote: false };
  return cascadeRisk({ inventory, remote }, { ...defaults, scope: new Scope(drain), ...stakes });
}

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

describe("a cascade", () => {
  const optIn = { deleteVolumeClaims: true };
  const stateful = ["PersistentVolumeClaim", "Namespace", "StatefulSet", "Application", "HelmRelease", "Bundle"];

  test.each(stateful)("that reaches a %s needs opt-in", (kind) => {
    expect(risk([entry("Service", "shop"), entry(kind, "shop")])).toBe(`it would take ${kind} shop/db along`);
    expect(risk([entry(kind, "shop")], optIn)).toBeUndefined();
  });

  test("of unknown reach needs opt-in, and nothing that has to stay", () => {
    expect(risk(undefined)).toMatch(/does not list/);
    expect(risk(undefined, optIn)).toBeUndefined();
    expect(risk(undefined, { ...optIn, kept: kept })).toMatch(/does not list/);
    expect(risk(undefined, { ...optIn, drain: { excludeNamespaces: ["a"] } })).toMatch(/does not list/);
  });

  test("is safe when it reaches only stateless things", () => {
    expect(risk([])).toBeUndefined();
    expect(
      risk([entry("Deployment", "web", "apps"), entry("Database", "web", "example.com")], { kept: kept }),
    ).toBeUndefined();
  });

  test.each([
    entry("PersistentVolumeClaim", "shop"),
    entry("Deployment", "shop", "apps"),
    entry("Database", "shop", "example.com"),
    entry("Namespace", undefined, "", "shop"),
    entry("CustomResourceDefinition"),
    entry("Application", "argocd"),
  ])("never reaches a claim that has to stay through a $kind", (reference) => {
    expect(risk([reference], { ...optIn, kept: kept })).toMatch(/it would take/);
  });

  test("never reaches a volume, another cluster, or past the scope", () => {
    expect(risk([entry("PersistentVolume")], optIn)).toMatch(/PersistentVolume db/);
    expect(risk([], { ...optIn, remote: true })).toMatch(/another cluster/);
    expect(risk([entry("Application", "argocd")], { ...optIn, anyRemote: true })).toMatch(/Application/);
    const drain = { scope: { namespaces: ["shop"] } };
    expect(risk([entry("Service", "other")], { drain })).toMatch(/outside/);
    expect(risk([entry("ClusterRole")], { drain })).toMatch(/outside/);
    expect(risk([entry("Namespace")], { ...optIn, drain: { excludeNamespaces: ["db"] } })).toMatch(/Namespace db/);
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
