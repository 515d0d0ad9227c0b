// A cluster that something else created. Its aws-node is imported, given a role and rolled; a destroy gives it back.
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformStack } from "cdktf";
import { ExistingEksCluster } from "cdktf-kube-lifecycle/eks";

export function build(app: App): void {
  const stack = new TerraformStack(app, "eks-existing");
  new AwsProvider(stack, "aws", { region: "us-east-1" });

  const cluster = new ExistingEksCluster(stack, "cluster", { name: "legacy" });
  cluster.addWorkloadIdentity("reports", {
    namespace: "default",
    serviceAccountName: "reports",
    createServiceAccount: true,
    managedPolicyNames: ["AmazonS3ReadOnlyAccess"],
  });
}

if (require.main === module) {
  const app = new App();
  build(app);
  app.synth();
}
