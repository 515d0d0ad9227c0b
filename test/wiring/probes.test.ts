import { Op, TerraformVariable } from "cdktf";
import { Check, HelmChart } from "cdktf-kube-lifecycle";
import { address, block, configMap, dependsOn, inputOf, setUp, step, synth, thing } from "./support";

const CHART = { chart: "app", repository: "https://charts.test" };

test("a probe sits between a stage's members and its checkpoint, and runs the program without a shell", () => {
  const { stack, cluster } = setUp();
  const pool = thing(stack, "pool");
  cluster.stages.nodes.add(pool);
  const json = synth(stack);
  const probe = step(json, "nodes_probe");
  expect(probe.depends_on).toContain(address(pool));
  expect(dependsOn(json, cluster.checkpoints.nodes)).toContain(probe.address);
  expect(probe.provisioner[0]["local-exec"]).toMatchObject({
    interpreter: ["node", expect.stringMatching(/^assets\/.*kube-lifecycle\.cjs$/)],
    command: "probe",
  });
});

test("a new member or check runs only that stage's checks again, and replaces no checkpoint", () => {
  const { stack, cluster } = setUp();
  const state = () => {
    const json = synth(stack);
    const triggers = Object.values<any>(json.resource.null_resource).map((checkpoint) => checkpoint.triggers);
    return { triggers, first: step(json, "cluster_probe").for_each, nodes: step(json, "nodes_probe").for_each };
  };
  const first = state();
  cluster.stages.nodes.add(thing(stack, "pool"));
  const second = state();
  cluster.stages.nodes.addCheck(Check.nodes({ minimum: 3 }));
  const third = state();
  expect(new Set([first, second, third].map(({ nodes }) => JSON.stringify(nodes))).size).toBe(3);
  expect({ ...third, nodes: undefined }).toEqual({ ...first, nodes: undefined });
});

test("a probe's key does not depend on the numbering of tokens", () => {
  const key = () => {
    const { stack, cluster } = setUp();
    const variable = new TerraformVariable(stack, "v", {});
    cluster.stages.config.addCheck(
      Check.nodes({ minimum: variable.numberValue, group: `${variable.stringValue}-${variable.numberValue}` }),
    );
    return step(synth(stack), "ready_probe").for_each;
  };
  expect(key()).toEqual(key());
});

test("the user's checks and timeouts reach the probe of their stage", () => {
  const { stack, cluster } = setUp({ timeouts: { readySeconds: 42 } });
  const name = new TerraformVariable(stack, "name", {}).stringValue;
  cluster.stages.config.addCheck(
    Check.rollout({ namespace: "shop", name }),
    Check.crd("widgets.test"),
    Check.condition({ apiVersion: "test/v1", kind: "Widget", name: "${w}", condition: "Ready" }),
  );
  const json = synth(stack);
  const input = inputOf(step(json, "ready_probe"));
  for (const part of ['"timeoutSeconds" = 42', '"name" = var.name', '"widgets.test"', '"$${w}"', '"status" = "True"']) {
    expect(input).toContain(part);
  }
  expect(inputOf(step(json, "nodes_probe"))).not.toContain("widgets.test");
});

test("a plugin's release must be installed at the plugins checkpoint, and ready only at the controllers one", () => {
  const { stack, cluster } = setUp();
  new HelmChart(stack, "cni", { cluster, stage: cluster.stages.plugins, ...CHART });
  const json = synth(stack);
  expect(inputOf(step(json, "plugins_probe"))).toContain('"ready" = false, "namespace" = "default", "name" = "cni"');
  expect(inputOf(step(json, "controllers_probe"))).toContain('"ready" = true, "namespace" = "default", "name" = "cni"');
});

test("preconditions collect on a checkpoint", () => {
  const { stack, cluster } = setUp();
  const size = new TerraformVariable(stack, "size", {}).numberValue;
  cluster.checkpoints.nodes.addPrecondition(Op.gt(size, 1), "Needs ${more}.");
  cluster.checkpoints.nodes.addPrecondition(Op.lt(size, 9), "Too many.");
  expect(block(synth(stack), cluster.checkpoints.nodes).lifecycle.precondition).toEqual([
    { condition: "${(var.size > 1)}", error_message: "Needs $${more}." },
    { condition: "${(var.size < 9)}", error_message: "Too many." },
  ]);
});

test("bad input is refused with the path, the value and the remedy", () => {
  expect(() => setUp({ timeouts: { nodesSeconds: 0 } })).toThrow(
    /\[main\/cluster\] timeouts.nodesSeconds is 0. Use a whole/,
  );
  expect(() => setUp({ markerNamespace: "Kube_System" })).toThrow(/markerNamespace is "Kube_System"/);
  expect(() => setUp().cluster.stages.workloads.addCheck(Check.crd("a.test"))).toThrow(/stages\.config/);
});

describe("orderingOnly", () => {
  test("keeps the order and the marker, and ships and runs no program", () => {
    const { stack, cluster } = setUp({ orderingOnly: true });
    const member = configMap(stack, "member");
    cluster.stages.workloads.add(member);
    new HelmChart(stack, "operator", { cluster, ...CHART, controller: { webhooks: ["w"] } });
    const json = synth(stack);
    expect(dependsOn(json, member)).toEqual([address(cluster.checkpoints.ready)]);
    expect(Object.keys(json.resource.kubernetes_config_map_v1)).toHaveLength(1);
    expect(JSON.stringify(json)).not.toMatch(/local-exec|kube-lifecycle\.cjs/);
  });

  test("needs no route to a cluster that it puts nothing into", () => {
    const json = synth(setUp({ orderingOnly: true }).stack);
    expect(Object.keys(json.resource)).toEqual(["null_resource"]);
    expect(json.data).toBeUndefined();
  });

  test("refuses what needs the program", () => {
    expect(() => setUp({ orderingOnly: true, drain: { namespaces: ["shop"] } })).toThrow(
      /A drain needs .* orderingOnly/,
    );
    const { cluster } = setUp({ orderingOnly: true });
    expect(() => cluster.stages.config.addCheck(Check.crd("a.test"))).toThrow(/A check needs .* orderingOnly/);
  });
});
