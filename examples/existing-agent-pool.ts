// Runs HCP Terraform agents on a cluster, in an agent pool that already exists.
import { App, TerraformStack, TerraformVariable } from "cdktf";
import { ClusterConnection, ExistingCluster, SecretValue } from "cdktf-kube-lifecycle";
import { AgentPool, AgentPoolAdoption, HcpTerraformOperator } from "cdktf-kube-lifecycle/controllers";

export function build(app: App): void {
  const stack = new TerraformStack(app, "existing-agent-pool");
  const connection = ClusterConnection.fromKubeconfig({ paths: ["kubeconfig"] });
  const cluster = new ExistingCluster(stack, "cluster", { connection });

  new AgentPool(stack, "agents", {
    operator: new HcpTerraformOperator(stack, "operator", { cluster }),
    organization: "example",
    name: "production",
    token: SecretValue.fromVariable(new TerraformVariable(stack, "hcp_token", { sensitive: true })),
    adopt: AgentPoolAdoption.byName(),
    autoscaling: { minReplicas: 1, maxReplicas: 5 },
  });
}

if (require.main === module) {
  const app = new App();
  build(app);
  app.synth();
}
