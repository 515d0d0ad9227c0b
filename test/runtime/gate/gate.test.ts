import fc from "fast-check";
import { Item, itemOf, keyOf, kindOf } from "../../../lib/runtime/cluster/item";
import { ClusterView, Gate, objectionInCloud } from "../../../lib/runtime/gate/gate";
import { drainPermit, Permit } from "../../../lib/runtime/gate/permit";
import { upgradeInput } from "../../../lib/runtime/old-state/input";

const KINDS = {
  ConfigMap: "v1",
  Secret: "v1",
  Service: "v1",
  Deployment: "apps/v1",
  PersistentVolumeClaim: "v1",
  PersistentVolume: "v1",
  Namespace: "v1",
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
  Application: "argoproj.io/v1alpha1",
  DBInstance: "rds.services.k8s.aws/v1alpha1",
};
const CLUSTER_WIDE = ["PersistentVolume", "Namespace", "CustomResourceDefinition"];
const seldom = fc.integer({ min: 0, max: 7 }).map((value) => value === 0);
const index = fc.nat(9);

const spec = fc.record({
  kind: fc.constantFrom(...Object.keys(KINDS)),
  namespace: fc.constantFrom("a", "b"),
  labelled: seldom.map((value) => !value),
  marked: seldom,
  retained: seldom,
  ours: fc.boolean(),
  wanted: seldom,
  owner: fc.option(index, { nil: undefined, freq: 2 }),
  deployed: fc.option(fc.array(index, { maxLength: 3 }), { nil: undefined }),
});

/** A small cluster, with Kubernetes' and Argo CD's rules for what goes together. */
function worldOf(specs: any[]) {
  const all = specs.map((one, at) => {
    const namespaced = !CLUSTER_WIDE.includes(one.kind);
    const owned = one.owner !== undefined && one.owner < at;
    const metadata = {
      name: one.kind === "Namespace" ? one.namespace : `n${at}`,
      namespace: namespaced ? one.namespace : undefined,
      uid: String(at),
      labels: { ...(one.labelled && { team: "x" }), ...(one.ours && { "kube-lifecycle/stack": "ours" }) },
      annotations: one.marked ? { "kube-lifecycle/keep": "true" } : {},
      ownerReferences: owned ? [{ apiVersion: "", kind: "", name: "", uid: String(one.owner) }] : [],
    };
    const item = itemOf(
      { apiVersion: KINDS[one.kind], kind: one.kind, plural: "", namespaced, verbs: [] },
      { metadata },
    );
    if (one.ours) item.annotations["kube-lifecycle/object"] = keyOf(item);
    return { ...one, item };
  });
  const items: Item[] = all.map(({ item }) => item);
  const factsOf = (item: Item) => all[Number(item.uid)];
  const owned = (item: Item) => items.filter(({ owners }) => owners[0]?.uid === item.uid);
  const inside = (item: Item): Item[] | undefined =>
    ({
      Namespace: items.filter(({ namespace }) => namespace === item.name),
      CustomResourceDefinition: items.filter(({ resource }) => resource.kind === "DBInstance"),
      Application: (factsOf(item).deployed ?? []).flatMap((at) => items[at] ?? []),
    })[item.resource.kind];
  const claimsIn = (namespace?: string) =>
    items.filter((item) => item.resource.kind === "PersistentVolumeClaim" && item.namespace === namespace);
  const view: ClusterView = {
    dependentsOf: async (item) => ({ via: "owner", items: owned(item) }),
    contentsOf: async (item) => {
      const isApplication = item.resource.kind === "Application";
      const doubt = isApplication && !factsOf(item).deployed ? "it does not list what it deployed" : undefined;
      return inside(item) && { via: isApplication ? "application" : "container", items: inside(item)!, doubt };
    },
    isAbandoned: async () => false,
    usersOf: async () => [],
    claimsBeside: async (secret) => claimsIn(secret.namespace),
    isRetained: async (item) => factsOf(item).retained,
  };
  const lostWith = (root: Item, orphan: boolean) => {
    const lost = new Set([root]);
    for (const item of lost)
      for (const next of [...(inside(item) ?? []), ...(orphan && item === root ? [] : owned(item))]) lost.add(next);
    return [...lost];
  };
  return { items, view, factsOf, lostWith, inside, claimsIn };
}

const worlds = fc.array(spec, { minLength: 1, maxLength: 10 }).map(worldOf);
const RUNS = { seed: 15, numRuns: 1500 };

/** Checks all that goes with each object that the gate permits. Returns how many verdicts took something along. */
async function eachLoss(world: ReturnType<typeof worldOf>, permit: Permit, check: (item: Item, root: Item) => void) {
  let cascades = 0;
  for (const root of world.items) {
    const verdict = await new Gate(permit, world.view).judge(root);
    if (verdict.action === "keep") continue;
    const lost = world.lostWith(root, verdict.action === "orphan");
    expect([root, ...verdict.along].map(({ uid }) => uid).sort()).toEqual(lost.map(({ uid }) => uid).sort());
    for (const item of lost) {
      const { marked, kind, deployed } = world.factsOf(item);
      expect(marked).toBe(false);
      if (kind === "Application") expect(deployed).toBeDefined();
      check(item, root);
    }
    if (lost.length > 1) cascades++;
  }
  return cascades;
}

test("whatever the drain may delete is in scope, with all that would go along", async () => {
  const drains = fc.record({
    namespaces: fc.constantFrom(undefined, ["a"], ["a", "b"]),
    labels: fc.constantFrom(undefined, { team: "x" }),
    excludeNamespaces: fc.constantFrom([], ["b"]),
    deleteVolumeClaims: fc.boolean(),
  });
  const rules = [{ step: "gitops", apiGroup: "argoproj.io", kind: "Application" } as const];
  let cascades = 0;
  await fc.assert(
    fc.asyncProperty(worlds, drains, async (world, { namespaces, labels, ...rest }) => {
      const scope = namespaces || labels ? { namespaces, labels } : undefined;
      cascades += await eachLoss(world, drainPermit({ ...rest, scope, wholeCluster: !scope, rules }), (item, root) => {
        const { kind, labelled, retained } = world.factsOf(item);
        if (namespaces) expect(namespaces).toContain(item.namespace);
        if (labels) expect(labelled).toBe(true);
        expect(rest.excludeNamespaces).not.toContain(kind === "Namespace" ? item.name : item.namespace);
        expect(kind).not.toBe("PersistentVolume");
        if (kind === "PersistentVolumeClaim") expect([rest.deleteVolumeClaims, retained]).toEqual([true, false]);
        if (kind === "DBInstance" && item !== root) expect(item.owners).toHaveLength(1);
      });
    }),
    RUNS,
  );
  expect(cascades).toBeGreaterThan(100);
});

test("a release's object goes only if nothing wanted, foreign or holding data would go along", async () => {
  const runs = fc.record({ operation: fc.constantFrom("deploy", "destroy" as const), keepClaims: seldom });
  let cascades = 0;
  await fc.assert(
    fc.asyncProperty(worlds, runs, async (world, { operation, keepClaims }) => {
      const whyWanted = (item: Item) => (world.factsOf(item).wanted ? "is declared" : undefined);
      const permit = {
        operation,
        keepClaims,
        stack: { id: "ours" },
        harmlessKinds: [],
        whyWanted,
        isDeclared: () => true,
      };
      cascades += await eachLoss(world, permit, (item, root) => {
        const { kind, ours, wanted } = world.factsOf(item);
        expect(ours && wanted).toBe(false);
        if (item === root) expect(ours).toBe(true);
        if (kind.startsWith("PersistentVolume"))
          expect([operation, ours, keepClaims]).toEqual(["destroy", true, false]);
        if (kind === "Secret" && ours) expect(world.claimsIn(item.namespace)).toEqual([]);
        if (kind === "DBInstance" && !ours) expect(item.owners).toHaveLength(1);
        if (/Namespace|Definition/.test(kindOf(item))) {
          const isMade = (one: Item) => world.factsOf(one).ours || one.owners.length > 0 || one === item;
          expect(world.inside(item)!.filter((one) => !isMade(one))).toEqual([]);
        }
      });
    }),
    RUNS,
  );
  expect(cascades).toBeGreaterThan(50);
});

test("a drain with no scope permits nothing unless it says so, or is the first release's", async () => {
  const { items, view } = worldOf([{ kind: "Service", namespace: "a" }]);
  const action = async (input: any) =>
    (await new Gate(drainPermit(upgradeInput(input).drain), view).judge(items[0])).action;
  const drain = { deleteVolumeClaims: false, rules: [] };
  expect(await action({ drain, stack: { id: "a" } })).toBe("keep");
  expect(await action({ drain, ledger: { stackId: "a" } })).toBe("keep");
  expect(await action({ drain: { ...drain, wholeCluster: false } })).toBe("keep");
  expect(await action({ drain: { ...drain, wholeCluster: true }, stack: { id: "a" } })).toBe("delete");
  expect(await action({ drain })).toBe("delete");
});

test("a cloud resource with the keep tag stays", () => {
  expect(objectionInCloud({ Name: "a" })).toBeUndefined();
  expect(objectionInCloud({ "kube-lifecycle/keep": "true" })).toMatch(/tagged/);
});
