import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { App, TerraformStack } from "cdktf";
import { HelmChart } from "cdktf-kube-lifecycle";
import { ExistingGkeCluster } from "cdktf-kube-lifecycle/gke";

/** One more pool and an application, on a cluster that something else created. */
export function build(app: App): void {
  const stack = new TerraformStack(app, "gke-existing");
  new GoogleProvider(stack, "google");

  const cluster = new ExistingGkeCluster(stack, "cluster", { name: "platform", location: "europe-west1" });
  cluster.addNodePool("shop", { machineType: "e2-standard-4", labels: { team: "shop" } });
  new HelmChart(stack, "shop", { cluster, chart: "./examples/charts/app", namespace: "shop" });
}

if (require.main === module) {
  const app = new App();
  build(app);
  app.synth();
}
