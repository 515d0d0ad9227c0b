import { App, TerraformStack } from "cdktf";
import { ClusterConnection, ExistingCluster, Manifest } from "cdktf-kube-lifecycle";
import { CertManager } from "cdktf-kube-lifecycle/controllers";
import { assertCreatedBefore } from "cdktf-kube-lifecycle/testing";

const app = new App();
const stack = new TerraformStack(app, "main");
const cluster = new ExistingCluster(stack, "cluster", {
  connection: ClusterConnection.fromKubeconfig({ paths: ["kubeconfig"] }),
});
// YAML, so that the package has to load its parser.
const settings = new Manifest(stack, "settings", {
  cluster,
  yaml: "{ apiVersion: v1, kind: ConfigMap, metadata: { name: settings }, data: { from: package } }",
});
assertCreatedBefore(cluster.checkpoints.ready, settings);
app.synth();

// Never deployed, because its chart is on the internet.
const other = new TerraformStack(new App(), "other");
const second = new ExistingCluster(other, "cluster", {
  connection: ClusterConnection.fromKubeconfig({ paths: ["kubeconfig"] }),
});
assertCreatedBefore(new CertManager(other, "cert-manager", { cluster: second }), second.checkpoints.controllers);
