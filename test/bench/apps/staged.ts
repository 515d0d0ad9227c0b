import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { App, TerraformStack } from "cdktf";
import { ClusterConnection, ExistingCluster, HelmChart, Manifest, SecretValue } from "cdktf-kube-lifecycle";

const app = new App();
const stack = new TerraformStack(app, "bench");
const token = SecretValue.fromEnvironment("TOKEN");
const cluster = new ExistingCluster(stack, "cluster", {
  connection: ClusterConnection.fromToken({ host: "https://cluster.invalid", token }),
});
const { plugins, nodes, controllers, config, workloads } = cluster.stages;

// The argument is the number of resources. Each of the three kinds is spread over the five stages.
for (let index = 0; index < Number(process.argv[2]); index++) {
  const name = `item-${index}`;
  const body = { metadata: { name, namespace: "default" }, data: { name } };
  const kinds = [
    () => new ConfigMapV1(stack, name, body),
    () =>
      new HelmChart(stack, name, { cluster, chart: "oci://charts.invalid/app", version: "1.0.0", values: { name } }),
    () => new Manifest(stack, name, { cluster, objects: [{ apiVersion: "v1", kind: "ConfigMap", ...body }] }),
  ];
  [plugins, nodes, controllers, config, workloads][index % 5].add(kinds[index % 3]());
}
app.synth();
