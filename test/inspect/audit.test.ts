import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { ConfigMap } from "@cdktf/provider-kubernetes/lib/config-map";
import { Manifest } from "@cdktf/provider-kubernetes/lib/manifest";
import { Namespace } from "@cdktf/provider-kubernetes/lib/namespace";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TerraformStack, Testing, Token } from "cdktf";
import { ClusterConnection, ExistingCluster, HelmChart, Trap, Traps } from "cdktf-kube-lifecycle";
import { EksCluster } from "cdktf-kube-lifecycle/eks";
import { Construct } from "constructs";
import { anyChart, existingCluster, newApp } from "./support";

/** The warnings of a synth, as "<construct path> <trap>". */
function warnings(build: (stack: TerraformStack) => unknown) {
  const { app, stack, cli } = newApp();
  build(stack);
  app.synth();
  const all = Object.values(app.manifest.stacks).flatMap((entry) => entry.annotations);
  expect(cli("check").exitCode).toBe(all.length > 0 ? 1 : 0);
  return all.map(({ constructPath, message }) => `${constructPath} ${message.split(":")[0]}`);
}

function eks(stack: TerraformStack, bootstrapStack?: TerraformStack) {
  for (const each of [stack, bootstrapStack]) if (each) new AwsProvider(each, "aws", { region: "eu-west-1" });
  const cluster = new EksCluster(stack, "cluster", { name: "demo", version: "1.35", bootstrapStack });
  cluster.addNodeGroup("general", { instanceTypes: ["m7i.large"], minSize: 1, maxSize: 1 });
  return cluster;
}

const namespace = (scope: Construct, config: object = {}) => new Namespace(scope, "ns", { metadata: {}, ...config });
/** A resource that is ordered after a checkpoint, and that the library cannot see to make it a member. */
const lazily = (scope: Construct, cluster: ExistingCluster) => {
  const provider = new KubernetesProvider(scope, "own", { alias: "own", host: cluster.checkpoints.cluster.id });
  return namespace(scope, { provider });
};

describe("a cycle", () => {
  const build = () => {
    const { app, stack } = newApp();
    const cluster = existingCluster(stack);
    const late = namespace(stack);
    cluster.stages.workloads.add(late);
    cluster.stages.config.add(new ConfigMap(stack, "early", { metadata: { namespace: late.id } }));
    return { app, stack };
  };

  test.each([
    ["app.synth", () => build().app.synth()],
    ["Testing.synth", () => Testing.synth(build().stack)],
  ])("fails %s with the paths, their stages and the kind of each edge", (_, synth) => {
    expect(synth).toThrow("Dependency cycle.");
    expect(synth).toThrow('-> s/early (kubernetes_config_map, stage "config")  [reference in metadata]');
    expect(synth).toThrow('-> s/cluster/kubernetes_ready (checkpoint "ready")  [depends_on]');
    expect(synth).toThrow('-> s/ns (kubernetes_namespace, stage "workloads")  [depends_on]');
  });
});

describe("traps at synth", () => {
  test("a resource in no stage is warned about, and one in plugins or after the nodes is not", () => {
    expect(warnings((s) => lazily(s, existingCluster(s)))).toEqual(["s/ns not-after-nodes"]);
    for (const stage of ["plugins", "controllers"] as const) {
      const inStage = (s: TerraformStack, cluster = existingCluster(s)) =>
        cluster.stages[stage].add(lazily(s, cluster));
      expect(warnings(inStage)).toEqual([]);
    }
  });

  test("a resource with no provider, beside the library's aliased ones", () => {
    expect(warnings((s) => [existingCluster(s), namespace(s)])).toEqual(["s/ns no-provider"]);
  });

  test("a plugin that waits, on a cluster that has no node until later", () => {
    const plugin = (cluster: any, wait?: boolean) =>
      new HelmChart(cluster.node.scope, "cni", { ...anyChart, cluster, stage: cluster.stages.plugins, wait });
    expect(warnings((s) => plugin(eks(s), true))).toEqual(["s/cni/release waits-before-nodes"]);
    expect(warnings((s) => plugin(eks(s)))).toEqual([]);
    expect(warnings((s) => plugin(existingCluster(s), true))).toEqual([]);
  });

  test("create_before_destroy on a member", () => {
    const lifecycle = { createBeforeDestroy: true };
    expect(warnings((s) => existingCluster(s).stages.workloads.add(namespace(s, { lifecycle })))).toEqual([
      "s/ns create-before-destroy",
    ]);
  });

  test("a deferred data source behind the checkpoint is reported on the providers", () => {
    const found = warnings((s) => {
      new AwsProvider(s, "aws", {});
      const lookup = new DataAwsEksCluster(s, "lookup", { name: existingCluster(s, "other").checkpoints.cluster.id });
      new ExistingCluster(s, "cluster", {
        connection: ClusterConnection.fromExec({ host: lookup.endpoint, exec: { command: "aws" } }),
      });
    });
    expect(found.sort()).toEqual([
      "s/cluster/helm_provider deferred-provider",
      "s/cluster/kubernetes_provider deferred-provider",
    ]);
  });

  test("kubernetes_manifest fails the synth beside a new cluster, and passes in its bootstrap stack", () => {
    const manifest = (stack: TerraformStack) => new Manifest(stack, "object", { manifest: {} });
    expect(() => warnings((s) => eks(s).stages.workloads.add(manifest(s)))).toThrow(
      /\[s\/object\] manifest-on-new-cluster: .* bootstrapStack .* Trap\.MANIFEST_ON_NEW_CLUSTER/,
    );
    expect(
      warnings((s) => eks(new TerraformStack(s.node.scope!, "infra"), s).stages.workloads.add(manifest(s))),
    ).toEqual([]);
  });

  test("a warning is given once, however often the stack is synthesized", () => {
    const found = warnings((s) => [existingCluster(s), namespace(s), Testing.synth(s), Testing.synth(s, true)]);
    expect(found).toEqual(["s/ns no-provider"]);
  });
});

describe("Traps.accept", () => {
  const accepting = (trap: Trap, scope: (stack: TerraformStack) => Construct) =>
    warnings((s) => {
      existingCluster(s);
      new Construct(s, "group");
      namespace(new Construct(s, "group.a"));
      Traps.accept(scope(s), trap, "KUBE_CONFIG_PATH is set in ${CI}");
    });

  test("covers the construct and all below it, at synth and in check", () => {
    expect(accepting(Trap.NO_PROVIDER, (s) => s.node.findChild("group.a").node.findChild("ns"))).toEqual([]);
    expect(accepting(Trap.NO_PROVIDER, (s) => s.node.findChild("group.a"))).toEqual([]);
    expect(accepting(Trap.NO_PROVIDER, (s) => s)).toEqual([]);
  });

  test("covers no other construct and no other trap", () => {
    expect(accepting(Trap.NO_PROVIDER, (s) => s.node.findChild("group"))).toEqual(["s/group.a/ns no-provider"]);
    expect(accepting(Trap.STATIC_TOKEN, (s) => s)).toEqual(["s/group.a/ns no-provider"]);
  });

  test("covers a provider, even one that is added later", () => {
    const withToken = (accept: boolean) =>
      warnings((s) => {
        existingCluster(s);
        const group = new Construct(s, "group");
        if (accept) Traps.accept(group, Trap.STATIC_TOKEN, "The apply takes a minute.");
        new KubernetesProvider(group, "own", { host: "https://k8s.example.com", token: "k8s-aws-v1.made-up" });
      });
    expect(withToken(false)).toEqual(["s/group/own static-token"]);
    expect(withToken(true)).toEqual([]);
  });

  test("lets an error through, and check shows the reason", () => {
    const { app, stack, cli } = newApp();
    const object = new Manifest(stack, "object", { manifest: {} });
    eks(stack).stages.workloads.add(object);
    Traps.accept(object, Trap.MANIFEST_ON_NEW_CLUSTER, "The cluster exists already.");
    app.synth();
    expect(cli("check").stdout).toContain("accepted manifest-on-new-cluster: s/object: The cluster exists already.");
  });

  test("needs a trap, a reason and a stack", () => {
    const { app, stack } = newApp();
    expect(() => Traps.accept(stack, "typo" as Trap, "why")).toThrow(
      '[s] "typo" is not a trap. Use one of not-after-nodes',
    );
    for (const reason of [" ", undefined, Token.asString({ resolve: () => "why" })]) {
      expect(() => Traps.accept(stack, Trap.NO_PROVIDER, reason!)).toThrow("with no reason");
    }
    expect(() => Traps.accept(app, Trap.NO_PROVIDER, "why")).toThrow("outside any stack");
  });
});
