import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { ContainerCluster } from "@cdktf/provider-google/lib/container-cluster";
import { ContainerNodePool } from "@cdktf/provider-google/lib/container-node-pool";
import { Release } from "@cdktf/provider-helm/lib/release";
import { Namespace } from "@cdktf/provider-kubernetes/lib/namespace";
import { TerraformHclModule, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { check, plainCluster, plainNodes, plainProviders } from "../support";

const chart = (stack: TerraformStack, config: object = {}) =>
  new Release(stack, "app", { name: "a", chart: "a", ...config });
const early = ["warning not-after-nodes s/app"];

function connected(stack: TerraformStack) {
  const cluster = plainCluster(stack);
  plainProviders(stack, cluster.endpoint);
  return cluster;
}

describe("not-after-nodes", () => {
  test("a chart that races the nodes", () => {
    expect(check((s) => [plainNodes(s, connected(s).name), chart(s)])).toEqual(early);
  });

  test("a chart after the nodes, directly or not", () => {
    expect(check((s) => chart(s, { dependsOn: [plainNodes(s, connected(s).name)] }))).toEqual([]);
    const throughNamespace = check((s) => {
      const namespace = new Namespace(s, "ns", { metadata: {}, dependsOn: [plainNodes(s, connected(s).name)] });
      chart(s, { namespace: namespace.id });
    });
    expect(throughNamespace).toEqual([]);
  });

  test("the nodes of another cluster do not count", () => {
    const found = check((s) => {
      plainNodes(s, connected(s).name);
      chart(s, { dependsOn: [plainNodes(new Construct(s, "second"), plainCluster(s, "other").name)] });
    });
    expect(found).toEqual(early);
  });

  test("the cluster is found through a data source and a literal name", () => {
    const found = check((s) => {
      plainProviders(s, new DataAwsEksCluster(s, "lookup", { name: "prod" }).endpoint);
      plainNodes(s, "prod");
      chart(s);
    });
    expect(found).toEqual(early);
  });

  test("nodes in another stack count once that stack comes first", () => {
    const threeStacks = (ordered: boolean) =>
      check((s, app) => {
        const cluster = plainCluster(new TerraformStack(app, "infra"));
        const pool = new TerraformStack(app, "pool");
        plainNodes(pool, cluster.name);
        plainProviders(s, cluster.endpoint);
        chart(s);
        if (ordered) s.addDependency(pool);
      });
    expect(threeStacks(false)).toEqual(early);
    expect(threeStacks(true)).toEqual([]);
  });

  test("a GKE cluster has nodes of its own unless its default pool is removed", () => {
    const gke = (removeDefaultNodePool: boolean) =>
      check((s) => {
        const cluster = new ContainerCluster(s, "gke", { name: "gke", removeDefaultNodePool });
        new ContainerNodePool(s, "pool", { cluster: cluster.id });
        plainProviders(s, `https://${cluster.endpoint}`);
        chart(s);
      });
    expect(gke(true)).toEqual(early);
    expect(gke(false)).toEqual([]);
  });

  test("the EKS module's outputs do not wait for its nodes, but depends_on does", () => {
    const withModule = (ordered: boolean) =>
      check((s) => {
        const variables = { eks_managed_node_groups: { general: {} } };
        const eks = new TerraformHclModule(s, "eks", { source: "terraform-aws-modules/eks/aws", variables });
        plainProviders(s, eks.getString("cluster_endpoint"));
        chart(s, { dependsOn: ordered ? [eks] : [] });
      });
    expect(withModule(false)).toEqual(early);
    expect(withModule(true)).toEqual([]);
  });
});

describe("waits-before-nodes", () => {
  const beforeNodes = (config: object) =>
    check((s) => plainNodes(s, connected(s).name, { dependsOn: [chart(s, config)] }));

  test.each([{}, { wait: true }, { wait: false, atomic: true }])(
    "a chart with %j that the nodes wait for",
    (config) => {
      expect(beforeNodes(config)).toEqual(["warning waits-before-nodes s/app"]);
    },
  );

  test("a chart that does not wait is a plugin", () => {
    expect(beforeNodes({ wait: false })).toEqual([]);
  });
});
