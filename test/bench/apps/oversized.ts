import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { App, TerraformStack } from "cdktf";
import { ClusterConnection, ExistingCluster, HelmChart, Manifest, SecretValue } from "cdktf-kube-lifecycle";

const [where, how] = process.argv.slice(2);
// Each is a million-odd short lines that pass 8 MiB, or ten levels of ten references to the level below.
const levels = Array.from({ length: 10 }, (_, level) => level + 1);
const yaml = () =>
  how === "large"
    ? `items:\n${"- entry\n".repeat(1_100_000)}`
    : ["a0: &a0 x", ...levels.map((n) => `a${n}: &a${n} [${Array(10).fill(`*a${n - 1}`)}]`)].join("\n");
const data = () =>
  how === "large" ? Array(1_100_000).fill("an entry") : levels.reduce<unknown>((below) => Array(10).fill(below), "x");

const paths = [resolve("kubeconfig")];
if (where === "kubeconfig") writeFileSync(paths[0], yaml());
const app = new App();
const stack = new TerraformStack(app, "bench");
const cluster = new ExistingCluster(stack, "cluster", {
  connection:
    where === "kubeconfig"
      ? ClusterConnection.fromKubeconfig({ paths, context: "bench" })
      : ClusterConnection.fromToken({ host: "https://cluster.invalid", token: SecretValue.fromEnvironment("TOKEN") }),
});
if (where === "manifest") new Manifest(stack, "manifest", { cluster, yaml: yaml() });
if (where === "values")
  new HelmChart(stack, "chart", { cluster, chart: "oci://charts.invalid/app", values: { items: data() } });
app.synth();
