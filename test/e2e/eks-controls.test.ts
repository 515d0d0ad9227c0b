import { spawnSync } from "node:child_process";
import { EksCluster } from "@cdktf/provider-aws/lib/eks-cluster";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { ServiceAccountV1 } from "@cdktf/provider-kubernetes/lib/service-account-v1";
import { type App, Fn, TerraformStack } from "cdktf";
import { Project } from "../sandbox";

// Why a single stack does not import aws-node. The other control, nodes before the CNI, is in aws-stand-in.test.ts.

// The provider really dials port 80, so it runs in a network namespace of its own, where nothing can answer.
const ISOLATE = ["--map-root-user", "--net"];
const canIsolate = spawnSync("unshare", [...ISOLATE, "true"]).status === 0;

function build(app: App) {
  const stack = new TerraformStack(app, "bare");
  const offline = { skipCredentialsValidation: true, skipRequestingAccountId: true, skipMetadataApiCheck: "true" };
  new AwsProvider(stack, "aws", { region: "eu-west-1", accessKey: "sandbox", secretKey: "sandbox", ...offline });
  const cluster = new EksCluster(stack, "cluster", {
    name: "bare",
    roleArn: "arn:aws:iam::123456789012:role/cluster",
    vpcConfig: { subnetIds: ["subnet-1", "subnet-2"] },
  });
  new KubernetesProvider(stack, "kubernetes", {
    host: cluster.endpoint,
    clusterCaCertificate: Fn.base64decode(cluster.certificateAuthority.get(0).data),
  });
  const metadata = { namespace: "kube-system", name: "aws-node" };
  new ServiceAccountV1(stack, "account", { metadata, dependsOn: [cluster] }).importFrom("kube-system/aws-node");
}

(canIsolate ? test : test.skip)(
  "an import in the cluster's own stack dials localhost (needs `unshare --net`)",
  async () => {
    const project = await Project.create({ build });
    try {
      const stack = project.stack();
      await stack.run(["version"]);

      const plan = ["terraform", `-chdir=${stack.dir}`, "plan", "-input=false", "-no-color"];
      const { exitCode, text } = await project.tryRun("unshare", [...ISOLATE, ...plan]);

      expect(exitCode).toBe(1);
      expect(text).toContain('"http://localhost/api/v1/namespaces/kube-system/serviceaccounts/aws-node"');
    } finally {
      await project.stop();
    }
  },
);
