import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Resource } from "@cdktf/provider-null/lib/resource";
import { TerraformStack } from "cdktf";
import { ClusterConnection, ExistingCluster, Manifest } from "cdktf-kube-lifecycle";
import { KubeCluster, Project } from "../sandbox";

const program = join(__dirname, "../../lib/cli/main.ts");

test("once a cluster is gone, the commands that forget prints let the destroy finish", async () => {
  const kube = await KubeCluster.start();
  const files = { kubeconfig: readFileSync(kube.writeKubeconfig({ context: "lost" }), "utf8") };
  const connection = ClusterConnection.fromKubeconfig({ paths: ["kubeconfig"], context: "lost" });
  const objects = (name: string) => [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "default" } }];
  const project = await Project.create({
    files,
    build: (app) => {
      const stack = new TerraformStack(app, "base");
      const cluster = new ExistingCluster(stack, "cluster", {
        connection,
        minReadyNodes: 0,
        drain: { namespaces: ["default"] },
      });
      new Manifest(stack, "settings", { cluster, objects: objects("base") });
      cluster.stages.workloads.add(new Resource(stack, "bucket"));
      new Manifest(new TerraformStack(app, "apps"), "settings", { cluster, objects: objects("apps") });
    },
  });
  try {
    await project.deploy();
    await kube.stop();
    expect((await project.tryDestroy()).text).toContain("connection refused");

    const { stdout } = await project.run(process.execPath, ["--import", "tsx", program, "forget", "cluster"]);
    expect(await project.stack("apps").stateList()).toContainEqual(expect.stringMatching(/^helm_release\./));
    await project.run("/bin/sh", ["-ec", stdout]);
    await project.stack("apps").destroy();
    // Tools that delete a cluster often remove its context too.
    project.writeFile("kubeconfig", "");
    await project.stack("base").destroy();

    expect(project.timeline.has("destroyed null_resource.bucket")).toBe(true);
    for (const stack of project.stacks) expect(await stack.stateList()).toEqual([]);
  } finally {
    await project.stop();
    await kube.stop();
  }
});
