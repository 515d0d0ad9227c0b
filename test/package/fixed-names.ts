// The names that the first release fixed. Do not change these calls: users have written them.
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { Namespace } from "@cdktf/provider-kubernetes/lib/namespace";
import { App, DataResource, TerraformStack } from "cdktf";
import { ClusterConnection, ExistingCluster, HelmChart, Manifest, SecretValue } from "cdktf-kube-lifecycle";
import { AksCluster } from "cdktf-kube-lifecycle/aks";
import { EksCluster } from "cdktf-kube-lifecycle/eks";
import { GkeCluster } from "cdktf-kube-lifecycle/gke";
import { Construct } from "constructs";

export function build(app: App, pem: { caCertificate: string; clientCertificate: string }) {
  const [stack, infra, bootstrap, apps] = ["stack", "infra", "bootstrap", "apps"].map(
    (id) => new TerraformStack(app, id),
  );
  for (const scope of [stack, infra, bootstrap]) new AwsProvider(scope, "aws", { region: "eu-west-1" });
  new AzurermProvider(stack, "azurerm", { features: [{}] });
  new GoogleProvider(stack, "google");
  const { caCertificate, clientCertificate } = pem;
  const host = "https://127.0.0.1:6443";
  const issuer = { apiVersion: "cert-manager.io/v1", kind: "ClusterIssuer", metadata: { name: "ca" } };
  const metadata = { name: "team" };
  const anyConstruct = new Construct(stack, "any");

  const cluster = new EksCluster(stack, "cluster", { name: "demo", version: "1.35" });
  cluster.addNodeGroup("general", { instanceTypes: ["m7i.large"], minSize: 2, maxSize: 5 });

  new AksCluster(stack, "aks", { name: "demo", location: "westeurope" }).addNodePool("apps", {
    vmSize: "Standard_D4s_v5",
  });
  new GkeCluster(stack, "gke", { name: "demo", location: "europe-west1" }).addNodePool("apps", {
    machineType: "e2-standard-4",
  });
  new ExistingCluster(stack, "own", {
    connection: ClusterConnection.fromKubeconfig({ paths: ["~/.kube/config"], context: "prod" }),
  });
  const connection = ClusterConnection.fromClientCertificate({
    host,
    caCertificate,
    clientCertificate,
    clientKey: SecretValue.fromFile("admin.key"),
  });

  const split = new EksCluster(infra, "cluster", { name: "demo", version: "1.35", bootstrapStack: bootstrap });
  const { kubernetesProvider, helmProvider, checkpoints, stages } = split.inStack(apps);

  new HelmChart(stack, "app", { cluster, chart: "./charts/app", namespace: "shop", values: { replicas: 2 } });
  new Manifest(stack, "issuer", { cluster, stage: cluster.stages.config, objects: [issuer] });

  cluster.stages.workloads.add(anyConstruct);
  new Namespace(stack, "ns", {
    provider: cluster.kubernetesProvider,
    dependsOn: [cluster.checkpoints.ready],
    metadata,
  });

  new DataResource(anyConstruct, "later");
  new ExistingCluster(stack, "certified", { connection });
  return { cluster, apps, view: { kubernetesProvider, helmProvider, checkpoints, stages } };
}
