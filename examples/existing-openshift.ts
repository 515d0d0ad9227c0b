import { App, TerraformStack } from "cdktf";
import { Check, ClusterConnection, ExistingCluster, Manifest, SecretValue } from "cdktf-kube-lifecycle";

/** Settings for an OpenShift cluster that may still be installing, applied with the administrator's certificate. */
export function build(app: App): void {
  const stack = new TerraformStack(app, "existing-openshift");
  const cluster = new ExistingCluster(stack, "cluster", {
    // All three come from the installer's auth/kubeconfig. The API server's own certificate and key will not do.
    connection: ClusterConnection.fromClientCertificate({
      host: "https://api.openshift.example.com:6443",
      caCertificateFile: "auth/ca.crt",
      clientCertificateFile: "auth/admin.crt",
      clientKey: SecretValue.fromFile("auth/admin.key"),
    }),
    minReadyNodes: 3,
    timeouts: { controllersSeconds: 1800 },
  });
  cluster.stages.controllers.addCheck(
    Check.condition({
      apiVersion: "config.openshift.io/v1",
      kind: "ClusterOperator",
      name: "ingress",
      condition: "Available",
    }),
  );

  new Manifest(stack, "shop", {
    cluster,
    objects: [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } },
      {
        apiVersion: "v1",
        kind: "ResourceQuota",
        metadata: { name: "pods", namespace: "shop" },
        spec: { hard: { pods: "20" } },
      },
    ],
  });
}

if (require.main === module) {
  const app = new App();
  build(app);
  app.synth();
}
