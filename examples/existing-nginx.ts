import { PodV1 } from "@cdktf/provider-kubernetes/lib/pod-v1";
import { ServiceV1 } from "@cdktf/provider-kubernetes/lib/service-v1";
import { App, TerraformStack } from "cdktf";
import { ClusterConnection, ExistingCluster } from "cdktf-kube-lifecycle";

/** An nginx pod and its load balancer, on the cluster in the file `kubeconfig` beside cdktf.json. */
export function build(app: App): void {
  const stack = new TerraformStack(app, "existing-nginx");
  const cluster = new ExistingCluster(stack, "cluster", {
    connection: ClusterConnection.fromKubeconfig({ paths: ["kubeconfig"] }),
  });

  const labels = { app: "nginx" };
  const pod = new PodV1(stack, "pod", {
    metadata: { name: "nginx", labels },
    spec: { container: [{ name: "nginx", image: "nginx:1.29", port: [{ containerPort: 80 }] }] },
  });
  const service = new ServiceV1(stack, "service", {
    metadata: { name: "nginx" },
    spec: { type: "LoadBalancer", selector: labels, port: [{ port: 80 }] },
  });
  // They get the cluster's provider, and wait until the API answers and a node is Ready.
  cluster.stages.workloads.add(pod, service);
}

if (require.main === module) {
  const app = new App();
  build(app);
  app.synth();
}
