// A pool and a workload identity on a cluster that something else created. A destroy removes only those.
import { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { App, TerraformStack } from "cdktf";
import { ExistingAksCluster, KubeloginMode } from "cdktf-kube-lifecycle/aks";

export function build(app: App): void {
  const stack = new TerraformStack(app, "aks-existing");
  new AzurermProvider(stack, "azurerm", { features: [{}] });

  const cluster = new ExistingAksCluster(stack, "cluster", {
    name: "prod",
    resourceGroupName: "prod-rg",
    login: KubeloginMode.AZURE_CLI,
  });
  cluster.addNodePool("reports", { vmSize: "Standard_E4s_v5", minSize: 1, maxSize: 3 });
  cluster.addWorkloadIdentity("reports", {
    namespace: "default",
    serviceAccountName: "reports",
    createServiceAccount: true,
    grants: { read: { role: "Reader", scope: cluster.clusterId } },
  });
}

if (require.main === module) {
  const app = new App();
  build(app);
  app.synth();
}
