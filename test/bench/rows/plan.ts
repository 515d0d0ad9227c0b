import { strictEqual } from "node:assert";
import { Release } from "@cdktf/provider-helm/lib/release";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { type App, TerraformStack } from "cdktf";
import { ClusterConnection, ExistingCluster, HelmChart, Manifest } from "cdktf-kube-lifecycle";
import { type KubeCluster, Project } from "../../sandbox";
import { type Bench, withCluster } from "../bench";
import { type Sample, sideBySide } from "../measure";
import { type Line, ratio } from "../report";

const FILES = {
  "chart/Chart.yaml": "apiVersion: v2\nname: one\nversion: 1.0.0\n",
  "chart/templates/one.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n",
};

const ids = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

/** Half charts and half manifests. */
const library = (kube: KubeCluster, count: number) => (app: App) => {
  const stack = new TerraformStack(app, "bench");
  const connection = ClusterConnection.fromKubeconfig({ paths: [kube.writeKubeconfig({ file: "kubeconfig" })] });
  const cluster = new ExistingCluster(stack, "cluster", { connection, minReadyNodes: 0 });
  for (const id of ids("chart", count / 2)) new HelmChart(stack, id, { cluster, chart: "./chart", wait: false });
  for (const name of ids("manifest", count / 2)) {
    new Manifest(stack, name, {
      cluster,
      wait: false,
      objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name } }],
    });
  }
};

const bare = (kube: KubeCluster, count: number) => (app: App) => {
  const stack = new TerraformStack(app, "bench");
  new HelmProvider(stack, "helm", { kubernetes: { configPath: kube.writeKubeconfig() } });
  for (const name of ids("bare", count)) new Release(stack, name, { name, chart: "../../../chart", wait: false });
};

export function plan(bench: Bench): Promise<Line[]> {
  return withCluster(async (kube) => {
    const [ours, theirs] = [
      await Project.create({ files: FILES }),
      await Project.create({ files: FILES, build: bare(kube, 300) }),
    ];
    kube.onStop(() => Promise.all([ours.stop(), theirs.stop()]));
    const kilobytes: number[] = [];
    for (const count of [100, 300]) {
      await ours.synth(library(kube, count));
      await ours.deploy();
      kilobytes.push(JSON.stringify(ours.stack().state, null, 2).length / 1000);
    }
    await theirs.deploy();

    const planOf = (project: Project) => async (): Promise<Sample> => {
      const start = performance.now();
      strictEqual((await project.plan()).empty, true);
      return { seconds: (performance.now() - start) / 1000, cpuSeconds: 0, megabytes: 0 };
    };
    const [a, b] = await sideBySide(bench.runs(3), [planOf(ours), planOf(theirs)]);
    const [small, large] = kilobytes;
    return [
      ratio("Empty plan of 300 charts and manifests / 300 bare releases", "seconds", a, b, 1.5),
      {
        what: "State of 300 / 100 charts and manifests",
        figure: `${large.toFixed(0)} kB / ${small.toFixed(0)} kB = ${(large / small).toFixed(2)}×`,
        target: "≤ 3×",
        holds: large <= 3 * small,
      },
    ];
  });
}
