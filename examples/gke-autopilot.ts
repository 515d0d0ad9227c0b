import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { App, TerraformStack } from "cdktf";
import { HelmChart } from "cdktf-kube-lifecycle";
import { GkeCluster } from "cdktf-kube-lifecycle/gke";

/** An Autopilot cluster, which has no pools, with upgrades at the weekend. */
export function build(app: App): void {
  const stack = new TerraformStack(app, "gke-autopilot");
  new GoogleProvider(stack, "google");

  const cluster = new GkeCluster(stack, "cluster", {
    name: "demo",
    location: "europe-west1",
    autopilot: true,
    maintenanceWindow: { days: ["Saturday", "Sunday"], startTime: "02:00" },
  });
  new HelmChart(stack, "shop", { cluster, chart: "./examples/charts/app", namespace: "shop" });
}

if (require.main === module) {
  const app = new App();
  build(app);
  app.synth();
}
