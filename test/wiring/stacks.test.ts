import { LocalBackend, Testing } from "cdktf";
import { HelmChart } from "cdktf-kube-lifecycle";
import { address, block, configMap, dependsOn, newApp, newCluster, step, synth, synthApp, thing } from "./support";

const CHART = { chart: "app", repository: "https://charts.test" };

describe.each([
  ["first", ["main", "apps"]],
  ["last", ["apps", "main"]],
])("members in another stack, with the cluster's stack declared %s", (_, names) => {
  const build = () => {
    const { app, stacks } = newApp(...names);
    const [main, apps] = ["main", "apps"].map((name) => stacks[names.indexOf(name)]);
    const endpoint = thing(main, "tunnel").getStringAttribute("url");
    const cluster = newCluster(main, "cluster", { overrides: { endpoint } });
    const member = configMap(apps, "member");
    cluster.stages.workloads.add(member);
    return { app, main, apps, cluster, member };
  };

  test("make a stack dependency, with providers and checkpoints of that stack", () => {
    const { app, apps, cluster, member } = build();
    const json = synthApp(app);
    expect(json.apps.after).toEqual(["main"]);
    expect(block(json.apps, member).provider).toBe(`kubernetes.${json.apps.provider.kubernetes[0].alias}`);
    expect(dependsOn(json.apps, member)).toEqual([address(cluster.inStack(apps).checkpoints.ready)]);
    expect(json.apps.resource.null_resource).toHaveProperty([cluster.inStack(apps).checkpoints.ready.friendlyUniqueId]);
  });

  test.each([
    ["app.synth", ({ app }) => synthApp(app)],
    ["Testing.synth", ({ main, apps }) => ({ main: synth(main), apps: synth(apps) })],
  ])("get the connection through an output in %s", (_, run) => {
    const json = run(build());
    const [output] = Object.keys(json.main.output);
    expect(json.main.output[output].value).toBe("${cloud_thing.tunnel.url}");
    expect(JSON.stringify(json.apps.locals)).toMatch(
      new RegExp(`data\\.terraform_remote_state\\.[\\w-]+\\.outputs\\.${output}`),
    );
  });

  test("leave no path of this machine in a snapshot, but the real one in a later synth", () => {
    const { app, main, apps } = build();
    expect(Testing.synth(main) + Testing.synth(apps)).not.toContain(process.cwd());
    const json = synthApp(app);
    const [remote] = Object.values<any>(json.apps.data.terraform_remote_state);
    expect(remote.config.path).toBe(json.main.terraform.backend.local.path);
  });
});

test("a user's backend is kept in a snapshot", () => {
  const [stack] = newApp("main").stacks;
  new LocalBackend(stack, { path: "mine.tfstate" });
  newCluster(stack);
  expect(synth(stack).terraform.backend.local.path).toBe("mine.tfstate");
});

test("a checkpoint, provider or dependency of another stack is exchanged for one that Terraform can follow", () => {
  const { app, stacks } = newApp("main", "database", "apps");
  const [main, database, apps] = stacks;
  const cluster = newCluster(main);
  const dependencies = [cluster.checkpoints.ready, thing(database, "db")];
  const member = configMap(apps, "member", { provider: cluster.kubernetesProvider, dependsOn: dependencies });
  synth(main);
  const json = synthApp(app);
  const view = cluster.inStack(apps);
  expect(dependsOn(json.apps, member)).toEqual([address(view.checkpoints.ready)]);
  expect(block(json.apps, member).provider).toBe(`kubernetes.${view.kubernetesProvider.alias}`);
  expect(json.apps.after.sort()).toEqual(["database", "main"]);
});

test("a stack of cluster members comes first, and gets no provider", () => {
  const { app, stacks } = newApp("main", "network");
  newCluster(stacks[0]).stages.cluster.add(thing(stacks[1], "vpc"));
  const json = synthApp(app);
  expect(json.main.after).toEqual(["network"]);
  expect(json.network.provider).toBeUndefined();
});

test("with a bootstrap stack, the first stack ends at the cluster checkpoint", () => {
  const { app, stacks } = newApp("infra", "bootstrap");
  const cluster = newCluster(stacks[0], "cluster", { bootstrapStack: stacks[1] });
  const json = synthApp(app);
  expect(json.bootstrap.after).toEqual(["infra"]);
  expect(Object.values<any>(json.infra.resource.null_resource).map((r) => r.triggers.checkpoint)).toEqual(["cluster"]);
  expect(Object.values<any>(json.infra.resource.null_resource)[0].depends_on).toEqual([
    step(json.infra, "cluster_probe").address,
  ]);
  expect(Object.keys(json.infra.provider)).toEqual(["null"]);
  expect(cluster.kubernetesProvider.cdktfStack).toBe(stacks[1]);
});

test("a stack of plugins goes between the control plane and the bootstrap", () => {
  const { app, stacks } = newApp("infra", "bootstrap", "cni", "apps");
  const [infra, bootstrapStack, cni, apps] = stacks;
  const cluster = newCluster(infra, "cluster", { bootstrapStack });
  new HelmChart(cni, "cni", { cluster, stage: cluster.stages.plugins, ...CHART });
  cluster.stages.nodes.add(thing(bootstrapStack, "pool"));
  cluster.inStack(apps);
  const json = synthApp(app);
  expect(json.cni.after).toEqual(["infra"]);
  expect(json.bootstrap.after).toContain("cni");
  expect(json.apps.after).toContain("bootstrap");
});

test("stages that would need a stack to be applied twice fail with the path", () => {
  const { app, stacks } = newApp("main", "addons");
  const cluster = newCluster(stacks[0]);
  cluster.stages.controllers.add(configMap(stacks[1], "operator"));
  cluster.stages.workloads.add(configMap(stacks[0], "shop"));
  expect(() => app.synth()).toThrow(
    /cycle:\n {2}main -> addons: main\/shop \(workloads\) comes after addons\/operator \(controllers\)\n {2}addons -> main: its providers/,
  );
});

test("providers stay in a stack that has no user of them", () => {
  const { app, stacks } = newApp("main", "apps");
  newCluster(stacks[0]).inStack(stacks[1]);
  for (const json of Object.values(synthApp(app))) {
    expect(Object.keys(json.provider).sort()).toEqual(expect.arrayContaining(["helm", "kubernetes"]));
  }
});

test("a stack of another app is refused", () => {
  const cluster = newCluster(newApp("main").stacks[0]);
  expect(() => cluster.inStack(newApp("other").stacks[0])).toThrow(
    /\[main\/cluster\] "other" is not a stack of this app/,
  );
});

test("previousId moves every managed resource, in every stack, from where it was", () => {
  const addresses = (json) =>
    Object.entries<any>(json.resource).flatMap(([type, all]) => Object.keys(all).map((name) => `${type}.${name}`));
  const build = (id, props) => {
    const { app, stacks } = newApp("infra", "bootstrap");
    newCluster(stacks[0], id, { bootstrapStack: stacks[1], ...props });
    return synthApp(app);
  };
  const [before, after] = [build("old", {}), build("new", { previousId: "old" })];
  for (const name of ["infra", "bootstrap"]) {
    expect(after[name].moved.map((move) => move.from).sort()).toEqual(addresses(before[name]).sort());
    expect(after[name].moved.map((move) => move.to).sort()).toEqual(addresses(after[name]).sort());
  }
});
