import { AssertionError } from "node:assert";
import { DataKubernetesNamespace } from "@cdktf/provider-kubernetes/lib/data-kubernetes-namespace";
import { Namespace } from "@cdktf/provider-kubernetes/lib/namespace";
import { Resource } from "@cdktf/provider-null/lib/resource";
import { TerraformStack, Testing } from "cdktf";
import { HelmChart } from "cdktf-kube-lifecycle";
import {
  assertCreatedBefore,
  assertDestroyedBefore,
  assertInStage,
  assertNoTraps,
  Order,
  orderMatchers,
} from "cdktf-kube-lifecycle/testing";
import { Construct } from "constructs";
import { anyChart, existingCluster, newApp } from "../inspect/support";

expect.extend(orderMatchers);

function build() {
  const { app, stack } = newApp();
  const cluster = existingCluster(stack);
  const operator = new HelmChart(stack, "operator", { ...anyChart, cluster, controller: {} });
  const shop = new HelmChart(stack, "shop", { ...anyChart, cluster });
  const loose = new Resource(stack, "loose");
  const apps = new TerraformStack(app, "apps");
  const blog = new HelmChart(apps, "blog", { ...anyChart, cluster });
  return { app, stack, apps, cluster, operator, shop, loose, blog };
}
const { app, stack, apps, cluster, operator, shop, loose, blog } = build();

describe("created and destroyed before", () => {
  test("hold one way only", () => {
    expect(operator).toBeCreatedBefore(shop);
    expect(shop).not.toBeCreatedBefore(operator);
    expect(shop).toBeDestroyedBefore(operator);
    expect(operator).not.toBeDestroyedBefore(shop);
    expect(loose).not.toBeCreatedBefore(shop);
    expect(shop).not.toBeCreatedBefore(loose);
  });

  test("take constructs, paths and addresses", () => {
    const address = `helm_release.${shop.resource.friendlyUniqueId}`;
    expect("s/operator").toBeCreatedBefore(shop.resource);
    expect(cluster.checkpoints.ready).toBeCreatedBefore(`${address}[0]`);
    expect("operator").toBeCreatedBefore(`s:${address}`, app);
    expect(cluster.checkpoints.cluster).toBeCreatedBefore(cluster.helmProvider);
  });

  test("within a stack, take a name for its own construct rather than for another stack", () => {
    const { stack, cluster } = build();
    cluster.stages.config.add(new Resource(stack, "apps"));
    expect("apps").toBeCreatedBefore("shop", stack);
    expect("shop").toBeCreatedBefore("apps/blog", stack);
  });

  test("work across stacks", () => {
    expect(loose).toBeCreatedBefore(blog);
    expect(blog).toBeDestroyedBefore(operator);
    expect(() => expect(blog).toBeCreatedBefore(loose)).toThrow("[stack dependency: s, then apps]");
  });

  test("see a reference across stacks in an app that does not use the library", () => {
    const { app, stack } = newApp();
    const first = new Resource(stack, "first");
    const second = new Resource(new TerraformStack(app, "t"), "second", { triggers: { id: first.id } });
    const third = new Resource(new TerraformStack(app, "u"), "third");
    const before = Testing.synth(third.cdktfStack);
    expect(first).toBeCreatedBefore(second);
    expect(() => expect(first).toBeCreatedBefore(third)).toThrow("Make the stack u depend on the stack s");
    expect(Testing.synth(third.cdktfStack)).toBe(before);
  });

  test("need every resource of a construct to be in order", () => {
    const { stack, cluster, shop } = build();
    const group = new Construct(stack, "group");
    cluster.stages.config.add(new Resource(group, "staged"));
    expect(group).toBeCreatedBefore(shop);
    new Resource(group, "stray");
    expect(() => expect(group).toBeCreatedBefore(shop)).toThrow("Add s/group/stray to the dependsOn of s/shop/release");
  });

  test("print the path that exists", () => {
    expect(() => expect(shop).toBeCreatedBefore(operator)).toThrow(`Expected s/shop to be created before s/operator.

The order is the other way round. s/operator/release is created before s/shop/release:
     s/operator/release (helm_release, stage "controllers")
  -> s/cluster/controllers_ready (checkpoint "controllers")  [depends_on]
  -> s/cluster/kubernetes_ready (checkpoint "ready")  [depends_on]
  -> s/shop/release (helm_release, stage "workloads")  [depends_on]`);
    expect(() => expect(shop).not.toBeDestroyedBefore(operator)).toThrow(
      /^Expected s\/shop not to be destroyed before s\/operator.\n\n.*\n +s\/shop\/release .*\n +-> s\/cluster\/kubernetes_ready/,
    );
  });

  test("print the edge that is missing", () => {
    expect(() => expect(shop).toBeDestroyedBefore(loose)).toThrow(`The missing edge:
     s/loose (null_resource)
  -> s/shop/release (helm_release, stage "workloads")
Add s/loose to the dependsOn of s/shop/release, or put it in an earlier stage.`);
  });
});

describe("in a stage", () => {
  test("by object or by name, in any stack", () => {
    expect(operator).toBeInStage(cluster.stages.controllers);
    expect(operator).not.toBeInStage("config");
    expect("blog").toBeInStage(cluster.stages.workloads);
    expect("blog").toBeInStage("workloads", app);
    expect(loose).not.toBeInStage("cluster");
  });

  test("tells clusters apart", () => {
    const { stack, shop, blog } = build();
    const other = existingCluster(stack, "other");
    expect(() => expect(shop).toBeInStage(other.stages.workloads)).toThrow('is in the stage "workloads" of s/cluster');
    expect(() => expect(blog).toBeInStage(other.stages.workloads)).toThrow(
      "The stack apps has no checkpoint of the cluster.",
    );
  });

  test("goes by the edges, not by what was declared", () => {
    const { shop, loose, cluster } = build();
    shop.resource.addOverride("depends_on", null);
    expect(() => expect(shop).toBeInStage("workloads")).toThrow(
      'The missing edge:\n     s/cluster/kubernetes_ready (checkpoint "ready")\n  -> s/shop/release',
    );
    cluster.checkpoints.cluster.addPrecondition(loose.id, "Never printed.");
    expect(loose).toBeInStage("cluster");
  });

  test("prints the path through the stage", () => {
    expect(() => expect(operator).not.toBeInStage("controllers")).toThrow(
      /nodes_ready .*\n.*operator\/release .*\n.*controllers_ready/,
    );
  });
});

describe("a mistake throws, even under .not", () => {
  test.each<[string, () => void]>([
    ['No resource is at or below "shap"', () => expect("shap").not.toBeCreatedBefore(shop)],
    ['No resource is at or below "blog"', () => expect("blog").not.toBeInStage("nodes", stack)],
    ['No resource is at or below "s/empty"', () => expect(new Construct(stack, "empty")).not.toBeCreatedBefore(shop)],
    ["Pass the app, a stack or an Order last", () => expect("shop").not.toBeCreatedBefore("blog")],
    ["belongs to another app", () => expect(shop).not.toBeCreatedBefore(build().operator)],
    ["is on both sides", () => expect(shop).not.toBeCreatedBefore(shop.resource)],
    ['"ready" is not a stage', () => expect(shop).not.toBeInStage("ready" as any)],
    ["but got undefined", () => expect(undefined).not.toBeCreatedBefore(shop)],
    [
      "Expected an app, a stack or an Order",
      () => expect(shop).not.toBeCreatedBefore(blog, Testing.synth(apps) as any),
    ],
  ])("%s", (message, assertion) => {
    expect(assertion).toThrow(message);
  });

  test("a name that is in two stacks, unless one is given", () => {
    const { app, apps } = build();
    new Resource(apps, "loose");
    expect(() => expect("loose").not.toBeCreatedBefore("blog", app)).toThrow("Use one of:\n  s/loose\n  apps/loose");
    expect("loose").not.toBeCreatedBefore("blog", apps);
  });

  test("destroying a data source", () => {
    const { stack, cluster, operator } = build();
    const data = new DataKubernetesNamespace(stack, "data", {
      provider: cluster.kubernetesProvider,
      metadata: { name: "a" },
    });
    expect(() => expect(data).not.toBeDestroyedBefore(operator)).toThrow("is never destroyed");
  });
});

test("the plain functions throw an AssertionError with the same message", () => {
  const order = Order.of(app);
  assertCreatedBefore("operator", "blog", order);
  assertDestroyedBefore(blog, operator);
  assertInStage(shop, "workloads", order);
  expect(() => assertCreatedBefore(shop, operator, order)).toThrow(AssertionError);
  expect(() => assertDestroyedBefore(operator, shop, order)).toThrow(
    "Expected s/operator to be destroyed before s/shop.",
  );
  expect(() => assertInStage(shop, "nodes", order)).toThrow('Expected s/shop to be in the stage "nodes".');
});

test("assertNoTraps fails on what is only a warning at synth", () => {
  const { app, stack, apps } = build();
  assertNoTraps(app);
  new Namespace(stack, "ns", { metadata: {} });
  expect(() => assertNoTraps(app)).toThrow("no-provider: s/ns (kubernetes_namespace)");
  assertNoTraps(apps);
});
