import { Resource } from "@cdktf/provider-null/lib/resource";
import { TerraformStack } from "cdktf";
import { HelmChart } from "cdktf-kube-lifecycle";
import { orderSnapshot } from "cdktf-kube-lifecycle/testing";
import fc from "fast-check";
import { buildGraph } from "../../lib/inspect/graph";
import { toSnapshot } from "../../lib/inspect/views/snapshot";
import { anyChart, existingCluster, newApp } from "../inspect/support";

function build(values = {}) {
  const { app, stack } = newApp();
  const cluster = existingCluster(stack);
  const database = new Resource(stack, "database");
  const operator = new HelmChart(stack, "operator", { ...anyChart, cluster, controller: {} });
  const shop = new HelmChart(stack, "shop", { ...anyChart, cluster, values: { ...values, database: database.id } });
  const apps = new TerraformStack(app, "apps");
  new HelmChart(apps, "blog", { ...anyChart, cluster });
  return { app, stack, apps, cluster, operator, shop };
}

test("a stack's snapshot lists its stages and what else each member waits for", () => {
  expect(orderSnapshot(build().stack)).toBe(`stack s
  cluster s/cluster
    stage cluster
    checkpoint cluster
    stage plugins
    checkpoint plugins
    stage nodes
    checkpoint nodes
    stage controllers
      operator/release (helm_release)
    checkpoint controllers
    stage config
    checkpoint ready
    stage workloads
      shop/release (helm_release) <- database
  no stage
    database (null_resource)`);
});

test("an app's snapshot has each stack, after those that it depends on", () => {
  expect(orderSnapshot(build().app).match(/^stack .*/gm)).toEqual(["stack s", "stack apps <- s"]);
});

test("plumbing is listed on request, with no hash, and its lines stay as members are added", () => {
  const { stack, cluster } = build();
  const plumbing = () => orderSnapshot(stack, { plumbing: true }).match(/^ +\[.*/gm)!;
  const before = plumbing();
  expect(before).toContain("      [cluster/workloads_teardown] <- all of workloads");
  expect(before.join()).not.toMatch(/[0-9a-f]{8}/i);
  new HelmChart(stack, "more", { ...anyChart, cluster });
  expect(plumbing()).toEqual(before);
});

test("new values and a dependency that was implied change nothing", () => {
  const { app, shop, operator } = build({ replicas: 3 });
  shop.node.addDependency(operator);
  expect(orderSnapshot(app, { plumbing: true })).toBe(orderSnapshot(build().app, { plumbing: true }));
});

test("a member that has lost its checkpoint is marked", () => {
  const { stack, shop } = build();
  shop.resource.addOverride("depends_on", null);
  expect(orderSnapshot(stack)).toMatch(/shop\/release .* !! not after checkpoint ready\n/);
});

test("two graphs have the same snapshot exactly when they have the same order", () => {
  // In the order of a deploy. "c" and "p" are checkpoints, "m" and "n" declared members, and "q" is a probe.
  const names = ["a", "c", "m", "b", "n", "q", "p", "z"];
  const record = {
    checkpoints: { cluster: "t.c", plugins: "t.p" },
    stages: { plugins: ["t.m", "t.n"] },
    plumbing: { "t.q": "probe" },
  };
  const pairs = names.flatMap((from, index) => names.slice(0, index).map((to) => [from, to] as const));
  const observe = (edges: (typeof pairs)[number][]) => {
    const needs = (from: string) => edges.filter((edge) => edge[0] === from).map((edge) => edge[1]);
    const closure = new Map<string, string[]>();
    for (const name of names)
      closure.set(name, [...new Set(needs(name).flatMap((to) => [to, ...closure.get(to)!]))].sort());
    const t = Object.fromEntries(names.map((name) => [name, { depends_on: needs(name).map((to) => `t.${to}`) }]));
    const config = { "//": { kubeLifecycle: { "s/cluster": record } }, resource: { t } };
    const { stacks } = buildGraph([{ name: "s", path: "s", dependencies: [], config }]);
    return { order: JSON.stringify([...closure]), snapshot: toSnapshot(stacks, true) };
  };
  const property = fc.property(
    fc.subarray(pairs),
    fc.subarray(pairs, { minLength: 1, maxLength: 2 }),
    (edges, flipped) => {
      const [before, after] = [
        observe(edges),
        observe(pairs.filter((pair) => edges.includes(pair) !== flipped.includes(pair))),
      ];
      expect(after.snapshot === before.snapshot).toBe(after.order === before.order);
    },
  );
  fc.assert(property, { seed: 8, numRuns: 1000 });
});
