import { Namespace } from "@cdktf/provider-kubernetes/lib/namespace";
import { Resource } from "@cdktf/provider-null/lib/resource";
import { TerraformHclModule, TerraformStack } from "cdktf";
import { HelmChart } from "cdktf-kube-lifecycle";
import { anyChart, existingCluster, newApp } from "./support";

function project(extend: (stack: TerraformStack, cluster: any) => unknown = () => {}) {
  const { app, stack, cli } = newApp();
  const cluster = existingCluster(stack, "cluster", { deletionProtection: true });
  const ns = new Namespace(stack, "ns", { metadata: {} });
  cluster.stages.workloads.add(ns);
  new HelmChart(stack, "shop", { ...anyChart, cluster, namespace: ns.id });
  new HelmChart(stack, 'c"n<i', { ...anyChart, cluster, stage: cluster.stages.plugins });
  new Resource(stack, "loose");
  new HelmChart(new TerraformStack(app, "apps"), "blog", { ...anyChart, cluster });
  extend(stack, cluster);
  app.synth();
  return cli;
}

describe("order", () => {
  const cli = project();

  test("prints stages, checkpoints and members", () => {
    expect(cli("order", "s", "--phase", "deploy").stdout).toBe(`Deploy stack s
  Cluster s/cluster (existing)
    stage cluster (empty)
    == checkpoint cluster ==
    stage plugins
      1. c"n<i/release  helm_release
    == checkpoint plugins ==
    stage nodes (empty)
    == checkpoint nodes ==
    stage controllers (empty)
    == checkpoint controllers ==
    stage config (empty)
    == checkpoint ready ==
    stage workloads
      1. ns            kubernetes_namespace
      2. shop/release  helm_release
  In no stage
      1. loose  null_resource
`);
  });

  test("reverses stacks, stages and steps for destroy", () => {
    const { stdout } = cli("order");
    expect(stdout.match(/^De.*/gm)).toEqual([
      "Deploy stack s",
      "Deploy stack apps, after s",
      "Destroy stack apps",
      "Destroy stack s, after apps",
    ]);
    expect(stdout).toMatch(
      /Destroy stack s.*\n.*\n +stage workloads\n +1\. shop\/release .*\n +2\. ns .*\n +== checkpoint ready/,
    );
  });

  test("shows the plumbing only when asked", () => {
    expect(cli("order").stdout).not.toContain("(probe)");
    expect(cli("order", "--plumbing").stdout).toMatch(/cluster\/nodes_probe +\(probe\)\n +== checkpoint nodes/);
  });

  test("as JSON", () => {
    const { deploy, destroy } = JSON.parse(cli("order", "--format", "json").stdout);
    expect(deploy[1]).toMatchObject({ stack: "apps", dependsOn: ["s"], unstaged: [] });
    const { chain } = deploy[0].clusters[0];
    expect(chain[1]).toEqual({ checkpoint: "cluster", address: expect.stringMatching(/^null_resource\./) });
    expect(chain.at(-1).members[0]).toEqual({
      path: "s/ns",
      address: "kubernetes_namespace.ns",
      type: "kubernetes_namespace",
      step: 1,
    });
    const names = (sections: any[]) => sections.map((section) => section.stage ?? `(${section.checkpoint})`);
    expect(names(destroy[1].clusters[0].chain)).toEqual(names(chain).reverse());
  });

  test("as Mermaid, with names escaped", () => {
    const { stdout } = cli("order", "--format", "mermaid");
    expect(stdout).toContain('s0c0_plugins["<b>plugins</b><br/>c#34;n#60;i/release"]');
    expect(stdout).toContain("s0c0_ready_passed --> s0c0_workloads");
    expect(stdout).toContain("\n  s0 --> s1\n");
    expect(cli("order", "--format", "mermaid", "--phase", "destroy").stdout).toContain(
      "s1c0_workloads --> s1c0_ready_passed",
    );
  });

  test("as compact Mermaid", () => {
    expect(cli("order", "s", "--format", "mermaid", "--compact").stdout).toBe(`flowchart LR
  subgraph s0["stack s"]
    direction TB
    s0c0_cluster_passed{{"checkpoint cluster"}}
    s0c0_plugins["<b>plugins</b><br/>c#34;n#60;i"]
    s0c0_workloads["<b>workloads</b><br/>ns, shop"]
    s0c0_cluster_passed --> s0c0_plugins
    s0c0_plugins -->|"checkpoints plugins, nodes, controllers, ready"| s0c0_workloads
    s0_unstaged["<b>no stage</b><br/>loose"]
  end
`);
  });
});

describe("forget", () => {
  const cli = project((stack, cluster) => {
    new HelmChart(stack, "kept", { ...anyChart, cluster: existingCluster(stack, "other") });
    existingCluster(new TerraformStack(stack.node.scope!, "third"), "other");
    const bucket = new Resource(stack, "bucket");
    const module = new TerraformHclModule(stack, "addons", {
      source: "example/addons/helm",
      providers: [cluster.helmProvider],
    });
    cluster.stages.workloads.add(bucket, module);
  });
  const { stdout } = cli("forget", "cluster");
  const addresses = stdout.match(/^ {2}\S+/gm)!.join("\n");

  test("lists what needs the cluster's API, in the last stack first", () => {
    expect(stdout.match(/^terraform .*/gm)).toEqual(
      ["apps", "s"].map((name) => `terraform -chdir=cdktf.out/stacks/${name} state rm \\`),
    );
    for (const part of [
      "helm_release.blog",
      "helm_release.shop",
      "kubernetes_namespace.ns",
      "_marker_config_map",
      "_nodes_teardown",
    ]) {
      expect(addresses).toContain(part);
    }
  });

  test("leaves other clusters, other providers, checkpoints, data sources and deletion protection alone", () => {
    expect(addresses).not.toMatch(/kept|other|bucket|null_resource| data\.|protection|module/);
  });

  test("leaves the contents of a module to the user", () => {
    expect(stdout).toContain("#   terraform -chdir=cdktf.out/stacks/s state list module.addons");
  });

  test("never guesses the cluster", () => {
    expect(cli("forget", "other").stderr).toContain(
      'Several clusters are named "other". Use one of s/other, third/other.',
    );
    expect(cli("forget", "clus").stderr).toContain('No cluster is named "clus".');
    expect(cli("forget", "s/other").stdout).toContain("helm_release.kept");
  });
});
