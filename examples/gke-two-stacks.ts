import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { App, TerraformStack } from "cdktf";
import { HelmChart } from "cdktf-kube-lifecycle";
import { GkeCluster, GkePoolSize, GkeReleaseChannel } from "cdktf-kube-lifecycle/gke";

/** The network and the control plane in one stack; pools and applications in another. */
export function build(app: App): void {
  const infra = new TerraformStack(app, "gke-two-stacks-infra");
  const bootstrap = new TerraformStack(app, "gke-two-stacks-bootstrap");
  for (const stack of [infra, bootstrap]) new GoogleProvider(stack, "google");

  const cluster = new GkeCluster(infra, "cluster", {
    name: "shop",
    location: "europe-west1-b",
    releaseChannel: GkeReleaseChannel.STABLE,
    bootstrapStack: bootstrap,
  });
  cluster.addNodePool("apps", { machineType: "e2-standard-4", size: GkePoolSize.total(2, 5) });
  new HelmChart(bootstrap, "shop", { cluster, chart: "./examples/charts/app", namespace: "shop" });
}

if (require.main === module) {
  const app = new App();
  build(app);
  app.synth();
}
