import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Project } from "../sandbox";
import { repeat } from "./support/engine";

process.env.SANDBOX_PROVIDERS = "newest";

test("the pinned version's place in the mirror starts the newest provider", async () => {
  const project = await Project.create();
  const folder = join(project.dir, ".mirror/registry.terraform.io/hashicorp/kubernetes/2.38.0/linux_amd64");
  const script = readFileSync(join(folder, "terraform-provider-kubernetes_v2.38.0"), "utf8");
  await project.stop();
  expect(script).toMatch(/terraform-provider-kubernetes_v3\./);
});

repeat(["existing-delays", "eks-two-stacks", "aks-lifecycle", "gke-lifecycle"]);
