import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformStack } from "cdktf";
import { Manifest } from "cdktf-kube-lifecycle";
import { EksCluster } from "cdktf-kube-lifecycle/eks";
import { run } from "../../lib/cli/run";
import { startScenario } from "../eks/scenario";

test("after forget, a two-stack EKS app whose API is gone is destroyed down to an empty account", async () => {
  const { aws, project, stop } = await startScenario({ region: "eu-west-1" });
  try {
    await project.synth((app) => {
      const [infra, bootstrapStack] = ["infra", "bootstrap"].map((name) => new TerraformStack(app, name));
      for (const stack of [infra, bootstrapStack]) new AwsProvider(stack, "aws", { region: "eu-west-1" });
      const cluster = new EksCluster(infra, "cluster", { name: "demo", version: "1.35", bootstrapStack });
      cluster.addNodeGroup("general", { instanceTypes: ["m7i.large"], minSize: 1, maxSize: 1 });
      const objects = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } }];
      new Manifest(bootstrapStack, "settings", { cluster, objects });
    });
    await project.deploy();
    await aws.cluster().kube.door.close();
    expect((await project.tryDestroy()).text).toContain("connection refused");

    await project.run("/bin/sh", ["-ec", run(["forget", "cluster"], project.dir).stdout]);
    await project.destroy();

    expect(aws.leftovers()).toEqual([]);
  } finally {
    await stop();
  }
});
