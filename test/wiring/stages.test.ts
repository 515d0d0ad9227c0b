import { DataKubernetesSecret } from "@cdktf/provider-kubernetes/lib/data-kubernetes-secret";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { ServiceAccount } from "@cdktf/provider-kubernetes/lib/service-account";
import { NullProvider } from "@cdktf/provider-null/lib/provider";
import { Aspects, TerraformHclModule, Testing } from "cdktf";
import { HelmChart, Manifest } from "cdktf-kube-lifecycle";
import { Construct } from "constructs";
import {
  address,
  block,
  configMap,
  dependsOn,
  lookup,
  newApp,
  newCluster,
  setUp,
  synth,
  synthApp,
  thing,
} from "./support";

const CHART = { chart: "app", repository: "https://charts.test" };

describe("a stage", () => {
  test.each([
    ["cluster", undefined, "cluster"],
    ["plugins", "cluster", "plugins"],
    ["nodes", "plugins", "nodes"],
    ["controllers", "nodes", "controllers"],
    ["config", "controllers", "ready"],
    ["workloads", "ready", undefined],
  ])("%s lies between the checkpoints %s and %s", (name, before, after) => {
    const { stack, cluster } = setUp();
    const member = thing(stack, "member");
    cluster.stages[name].add(member);
    const json = synth(stack);
    const checkpoints = Object.entries(cluster.checkpoints);
    const waitedFor = checkpoints.filter(([, checkpoint]) => dependsOn(json, member).includes(address(checkpoint)));
    const waiting = checkpoints.filter(([, checkpoint]) => dependsOn(json, checkpoint).includes(address(member)));
    expect(waitedFor.map(([key]) => key)).toEqual(before ? [before] : []);
    expect(waiting.map(([key]) => key)).toEqual(after ? [after] : []);
  });

  test("the five checkpoints are chained, under their fixed IDs, even with no member", () => {
    const { stack, cluster } = setUp();
    const json = synth(stack);
    const checkpoints = Object.values(cluster.checkpoints);
    const ids = ["cluster_ready", "plugins_ready", "nodes_ready", "controllers_ready", "kubernetes_ready"];
    expect(checkpoints.map((checkpoint) => checkpoint.node.id)).toEqual(ids);
    checkpoints.slice(1).forEach((next, i) => expect(dependsOn(json, next)).toContain(address(checkpoints[i])));
  });

  test("orders what is added below a member later, and keeps the user's dependsOn", () => {
    const { stack, cluster } = setUp();
    const group = new Construct(stack, "group");
    cluster.stages.workloads.add(group);
    const outside = thing(stack, "outside");
    const late = thing(new Construct(group, "deep"), "late", { dependsOn: [outside] });
    const json = synth(stack);
    expect(dependsOn(json, late)).toEqual([address(outside), address(cluster.checkpoints.ready)]);
    expect(dependsOn(json, outside)).toEqual([]);
  });

  test("orders what the user's own Aspect adds", () => {
    const { app, stack, cluster } = setUp();
    const group = new Construct(stack, "group");
    cluster.stages.workloads.add(group);
    let added;
    Aspects.of(group).add({ visit: (node) => node === group && (added = thing(group, "added")) });
    expect(dependsOn(synthApp(app).main, added)).toEqual([address(cluster.checkpoints.ready)]);
  });

  test("orders modules", () => {
    const { stack, cluster } = setUp();
    cluster.stages.nodes.add(new TerraformHclModule(stack, "pool", { source: "example/pool/cloud" }));
    const json = synth(stack);
    expect(json.module.pool.depends_on).toEqual([address(cluster.checkpoints.plugins)]);
    expect(dependsOn(json, cluster.checkpoints.nodes)).toContain("module.pool");
  });

  test("gives a cloud data source no edge, but holds back a Kubernetes one", () => {
    const { stack, cluster } = setUp();
    const group = new Construct(stack, "group");
    const cloud = lookup(group, "cloud");
    const secret = new DataKubernetesSecret(group, "secret", { metadata: { name: "s" } });
    cluster.stages.config.add(group);
    group.node.addDependency(thing(stack, "other"));
    const json = synth(stack);
    expect(block(json, cloud).depends_on).toBeUndefined();
    expect(JSON.stringify(json.resource)).not.toContain(address(cloud));
    expect(dependsOn(json, secret)).toContain(address(cluster.checkpoints.controllers));
  });

  test("leaves out a resource that has been moved away", () => {
    const { stack, cluster } = setUp();
    const old = thing(stack, "old");
    old.moveToId("cloud_thing.new");
    cluster.stages.nodes.add(old);
    expect(dependsOn(synth(stack), cluster.checkpoints.nodes)).not.toContain(address(old));
  });

  test("gives its provider only to those that name none", () => {
    const { stack, cluster } = setUp();
    const own = new KubernetesProvider(stack, "own", { alias: "own", host: "https://other.test" });
    new NullProvider(stack, "null");
    const [bare, named] = [configMap(stack, "bare"), configMap(stack, "named", { provider: own })];
    cluster.stages.workloads.add(bare, named);
    const json = synth(stack);
    expect(block(json, bare).provider).toBe(`kubernetes.${cluster.kubernetesProvider.alias}`);
    expect(block(json, named).provider).toBe("kubernetes.own");
    expect(json.provider.null).toHaveLength(2);
  });

  test("ignores a platform's pull secrets on a service account, unless the user sets some", () => {
    const { stack, cluster } = setUp();
    const plain = new ServiceAccount(stack, "plain", { metadata: { name: "a" } });
    const set = new ServiceAccount(stack, "set", { metadata: { name: "b" }, imagePullSecret: [{ name: "mine" }] });
    cluster.stages.workloads.add(plain, set);
    const json = synth(stack);
    expect(block(json, plain).lifecycle.ignore_changes).toEqual(["secret", "image_pull_secret"]);
    expect(block(json, set).lifecycle.ignore_changes).toEqual(["secret"]);
  });

  test("overrides a construct's default stage", () => {
    const { stack, cluster } = setUp();
    const chart = new HelmChart(stack, "chart", { cluster, ...CHART });
    const after = (checkpoint) => [address(checkpoint), expect.stringContaining("prepare")];
    expect(dependsOn(synth(stack), chart.resource)).toEqual(after(cluster.checkpoints.ready));
    cluster.stages.config.add(chart);
    expect(dependsOn(synth(stack), chart.resource)).toEqual(after(cluster.checkpoints.controllers));
  });
});

describe("depending on a checkpoint", () => {
  test("makes a resource a member of the next stage", () => {
    const { stack, cluster } = setUp();
    const member = configMap(stack, "member", { dependsOn: [cluster.checkpoints.cluster, cluster.checkpoints.nodes] });
    const json = synth(stack);
    expect(dependsOn(json, cluster.checkpoints.controllers)).toContain(address(member));
    expect(dependsOn(json, member)).toHaveLength(2);
    expect(block(json, member).provider).toContain("lifecycle_cluster");
  });

  test("of each of two clusters makes it a member in both", () => {
    const { stack, cluster } = setUp();
    const second = newCluster(stack, "second");
    const member = thing(stack, "member", { dependsOn: [cluster.checkpoints.nodes, second.checkpoints.plugins] });
    const json = synth(stack);
    expect(dependsOn(json, cluster.checkpoints.controllers)).toContain(address(member));
    expect(dependsOn(json, second.checkpoints.nodes)).toContain(address(member));
  });
});

describe("node.addDependency", () => {
  test("orders all resources of two members of one stage", () => {
    const { stack, cluster } = setUp();
    const [first, second] = [new Construct(stack, "first"), new Construct(stack, "second")];
    second.node.addDependency(first);
    const [a, b, c] = [thing(first, "a"), thing(first, "b"), thing(second, "c")];
    cluster.stages.workloads.add(first, second);
    expect(dependsOn(synth(stack), c)).toEqual([address(a), address(b), address(cluster.checkpoints.ready)]);
  });

  test("changes nothing between two constructs that are in no stage", () => {
    const { stack } = setUp();
    const later = thing(stack, "later");
    later.node.addDependency(thing(stack, "earlier"));
    expect(dependsOn(synth(stack), later)).toEqual([]);
  });
});

describe("synth fails", () => {
  test("on a construct in two stages", () => {
    const { stack, cluster } = setUp();
    const member = thing(stack, "member");
    cluster.stages.nodes.add(member, member);
    expect(() => cluster.stages.config.add(member)).toThrow(/\[main\/member\].*nodes stage.*config stage/);
  });

  test("on a member below a member of another stage", () => {
    const { stack, cluster } = setUp();
    const group = new Construct(stack, "group");
    cluster.stages.nodes.add(thing(group, "inner"));
    cluster.stages.config.add(group);
    expect(() => synth(stack)).toThrow(/\[main\/group\/inner\].*nodes stage.*main\/group.*config stage/);
  });

  test("on a stage of another cluster", () => {
    const { stack, cluster } = setUp();
    new Manifest(stack, "objects", { cluster, stage: newCluster(stack, "second").stages.config, objects: [] });
    expect(() => synth(stack)).toThrow(/\[main\/objects\] It belongs to main\/cluster, but .* of main\/second/);
  });

  test("on adding what holds the cluster", () => {
    const { stack, cluster } = setUp();
    expect(() => cluster.stages.workloads.add(stack)).toThrow(/\[main\] It holds the cluster/);
  });

  test("on a Kubernetes resource before the API answers", () => {
    const { stack, cluster } = setUp();
    cluster.stages.cluster.add(configMap(stack, "early"));
    expect(() => synth(stack)).toThrow(/\[main\/early\].*stages\.plugins/);
  });

  test.each([
    ["a reference", (early, late) => early.addOverride("name", late.getStringAttribute("id"))],
    ["a construct dependency", (early, late) => early.node.addDependency(late)],
  ])("on a cycle through %s, and prints its path", (_, link) => {
    for (const run of [({ stack }) => synth(stack), ({ app }) => app.synth()]) {
      const context = setUp();
      const [early, late] = [thing(context.stack, "early"), thing(context.stack, "late")];
      context.cluster.stages.plugins.add(early);
      context.cluster.stages.nodes.add(late);
      link(early, late);
      expect(() => run(context)).toThrow(/cycle(?=[^]*main\/early)(?=[^]*main\/late)(?=[^]*plugins_ready)/i);
    }
  });

  test("when the wiring never ran", () => {
    const { stack } = setUp();
    expect(() => stack.toTerraform()).toThrow(/\[main\] Its stages were never wired/);
    // A second copy of cdktf keeps its Aspects where this one does not look.
    Aspects.of(stack)._aspects.length = 0;
    expect(() => Testing.synth(stack, true)).toThrow(/never wired.*second copy of cdktf/);
  });
});

describe("the result", () => {
  const build = (order: number[]) => {
    const [stack] = newApp("main").stacks;
    const clusters = {};
    const get = (id) => (clusters[id] ??= newCluster(stack, id, { drain: { namespaces: ["shop"] } }));
    const controller = (name) => ({ webhooks: [name], finalizes: [{ apiGroup: "", kind: "Pod", finalizers: [name] }] });
    const calls = [
      () => get("a").stages.nodes.add(thing(stack, "x")),
      () => get("a").stages.nodes.add(thing(stack, "y")),
      () => new HelmChart(stack, "p", { cluster: get("a"), ...CHART, controller: controller("p") }),
      () => new HelmChart(stack, "q", { cluster: get("a"), ...CHART, controller: controller("q") }),
      () => get("b").stages.config.add(configMap(stack, "z")),
    ];
    order.forEach((index) => calls[index]());
    const json = synth(stack);
    for (const list of Object.values<any[]>(json.provider)) list.sort((a, b) => a.alias.localeCompare(b.alias));
    return json;
  };

  test("does not depend on the order of calls", () => {
    expect(build([4, 3, 2, 1, 0])).toEqual(build([0, 1, 2, 3, 4]));
  });

  test("is the same when synthesized again", () => {
    const { stack, cluster } = setUp();
    const controller = { webhooks: ["w"], finalizes: [{ apiGroup: "", kind: "Pod", finalizers: ["f"] }] };
    new HelmChart(stack, "chart", { cluster, ...CHART, controller });
    cluster.stages.controllers.add(configMap(stack, "member"));
    expect(synth(stack)).toEqual(synth(stack));
  });

  test("has edges linear in the members", () => {
    const edges = (count) => {
      const { stack, cluster } = setUp();
      for (let i = 0; i < count; i++) cluster.stages[i % 2 ? "config" : "workloads"].add(thing(stack, `m${i}`));
      const blocks = Object.values<any>(synth(stack).resource).flatMap((byName) => Object.values<any>(byName));
      return blocks.flatMap((item) => item.depends_on ?? []).length;
    };
    expect(edges(60) - edges(40)).toBe(edges(40) - edges(20));
  });
});
