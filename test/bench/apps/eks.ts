import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformStack } from "cdktf";
import { AwsLoadBalancerController, CertManager } from "cdktf-kube-lifecycle/controllers";
import { EksCluster } from "cdktf-kube-lifecycle/eks";

const app = new App();
const stack = new TerraformStack(app, "bench");
new AwsProvider(stack, "aws", { region: "eu-west-1" });

// The argument is the number of clusters.
for (let index = 0; index < Number(process.argv[2]); index++) {
  const name = `demo${index}`;
  const cluster = new EksCluster(stack, name, { name, version: "1.35" });
  cluster.addNodeGroup("general", { instanceTypes: ["m7i.large"], minSize: 2, maxSize: 5 });
  new AwsLoadBalancerController(stack, `${name}-load-balancers`, { cluster });
  new CertManager(stack, `${name}-cert-manager`, { cluster });
}
app.synth();
