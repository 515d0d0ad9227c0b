import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ClusterConnection, HelmChart, Manifest } from "cdktf-kube-lifecycle";
import { parse } from "yaml";
import { ClusterBase } from "../../lib/constructs/cluster";
import { block, setUp, synth } from "../wiring/support";

class Owned extends ClusterBase {
  constructor(scope) {
    super(scope, "owned", { orderingOnly: true }, { platform: "existing", owned: true });
    this.connect(ClusterConnection.fromExec({ host: "https://owned.test", exec: { command: "login" } }));
  }
}

const folder = join(__dirname, "../sandbox/charts/app");
const versionIn = (chart: string) => parse(readFileSync(join(chart, "Chart.yaml"), "utf8")).version;
const remote = { chart: "web", repository: "https://charts.example.com" };
const objects = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } }];

function release(owned: boolean, props: any) {
  const { stack, cluster: existing } = setUp({ orderingOnly: true });
  const all = { cluster: owned ? new Owned(stack) : existing, ...props };
  const { resource } = props.objects ? new Manifest(stack, "a", all) : new HelmChart(stack, "a", all);
  const { upgrade_install = false, version } = block(synth(stack), resource);
  return [upgrade_install, version];
}

test.each([
  ["a pinned chart", { ...remote, version: "1.2.3" }, "1.2.3"],
  ["a chart in a folder", { chart: folder }, versionIn(folder)],
  ["a manifest", { objects }, versionIn(join(__dirname, "../../assets/manifest"))],
])(
  "with orderingOnly, %s takes its release back on a cluster that the library created, and on no other",
  (_, props, version) => {
    expect(release(true, props)).toEqual([true, version]);
    expect(release(false, props)[0]).toBe(false);
  },
);

test("a chart without a version does not, as the provider would dial the cluster at plan", () => {
  expect(release(true, remote)).toEqual([false, undefined]);
});
