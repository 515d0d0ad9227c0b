// What eks.ts declares, on aws-cdk-lib. The benchmark installs these packages; they are not our dependencies.
import { KubectlV35Layer } from "@aws-cdk/lambda-layer-kubectl-v35";
import { InstanceType, Vpc } from "aws-cdk-lib/aws-ec2";
import * as eks from "aws-cdk-lib/aws-eks-v2";
import { Key } from "aws-cdk-lib/aws-kms";
import { App, Stack } from "aws-cdk-lib/core";

const app = new App();
const stack = new Stack(app, "bench");
const { API, AUDIT, AUTHENTICATOR } = eks.ClusterLoggingTypes;
const cluster = new eks.Cluster(stack, "cluster", {
  clusterName: "demo0",
  version: eks.KubernetesVersion.V1_35,
  vpc: new Vpc(stack, "vpc", { availabilityZones: ["eu-west-1a", "eu-west-1b", "eu-west-1c"] }),
  secretsEncryptionKey: new Key(stack, "key", { enableKeyRotation: true }),
  clusterLogging: [API, AUDIT, AUTHENTICATOR],
  defaultCapacityType: eks.DefaultCapacityType.NODEGROUP,
  defaultCapacity: 0,
  kubectlProviderOptions: { kubectlLayer: new KubectlV35Layer(stack, "kubectl") },
  albController: { version: eks.AlbControllerVersion.V3_2_2 },
});
cluster.addNodegroupCapacity("general", { instanceTypes: [new InstanceType("m7i.large")], minSize: 2, maxSize: 5 });
for (const addonName of ["coredns", "kube-proxy"]) new eks.Addon(stack, addonName, { cluster, addonName });
cluster.addHelmChart("cert-manager", {
  chart: "cert-manager",
  repository: "oci://quay.io/jetstack/charts/cert-manager",
  version: "v1.21.1",
  namespace: "cert-manager",
  values: { crds: { enabled: true } },
});
app.synth();
