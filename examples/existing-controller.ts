import { App, TerraformStack } from "cdktf";
import { ClusterConnection, DrainStep, ExistingCluster, HelmChart, Manifest, SecretValue } from "cdktf-kube-lifecycle";

/** A controller of your own, an object that it serves, and a destroy that cleans up in one namespace. */
export function build(app: App): void {
  const stack = new TerraformStack(app, "existing-controller");
  const cluster = new ExistingCluster(stack, "cluster", {
    connection: ClusterConnection.fromKubeconfig({ paths: ["kubeconfig"] }),
    // The cluster lives on, so a destroy deletes what Terraform did not create only here.
    drain: { namespaces: ["shop"] },
  });

  const buckets = { apiGroup: "storage.example.com", kind: "Bucket" };
  new HelmChart(stack, "bucket-operator", {
    cluster,
    chart: "./examples/charts/bucket-operator",
    namespace: "bucket-system",
    values: { apiKey: SecretValue.fromEnvironment("TF_VAR_bucket_api_key") },
    controller: {
      crds: ["buckets.storage.example.com"],
      // It is not uninstalled while a Bucket still needs it, and the drain deletes the ones that others made.
      finalizes: [{ ...buckets, finalizers: ["storage.example.com/"] }],
      drains: [{ ...buckets, step: DrainStep.VOLUMES }],
    },
  });

  // This plans before the CRD exists, and is applied once the operator is ready.
  new Manifest(stack, "uploads", {
    cluster,
    objects: [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } },
      { apiVersion: "storage.example.com/v1", kind: "Bucket", metadata: { namespace: "shop", name: "uploads" } },
    ],
  });
}

if (require.main === module) {
  const app = new App();
  build(app);
  app.synth();
}
