import { cpSync } from "node:fs";
import { join } from "node:path";
import { App, TerraformStack } from "cdktf";
import { assertInStage, Order } from "cdktf-kube-lifecycle/testing";
import { Authority, repositoryRoot, tempDir } from "../sandbox";
import { build } from "./fixed-names";

// `npm run typecheck` compiles fixed-names.ts.
const project = tempDir("fixed-names");
const cwd = process.cwd();
afterAll(async () => {
  process.chdir(cwd);
  await project.remove();
});

test("the fixed names synthesize as written", () => {
  cpSync(join(repositoryRoot, "examples/charts"), join(project.path, "charts"), { recursive: true });
  process.chdir(project.path);
  const app = new App({ outdir: "cdktf.out", context: { cdktfJsonPath: join(project.path, "cdktf.json") } });
  const { certificate } = new Authority();
  const { cluster, apps, view } = build(app, { caCertificate: certificate, clientCertificate: certificate });
  app.synth();

  const order = Order.fromDirectory(app.outdir);
  for (const path of ["stack/app", "stack/any/later", "stack/ns"]) assertInStage(path, cluster.stages.workloads, order);
  assertInStage("stack/issuer", cluster.stages.config, order);
  for (const element of [view.kubernetesProvider, view.helmProvider, view.checkpoints.ready]) {
    expect(TerraformStack.of(element)).toBe(apps);
  }
  expect(app.manifest.stacks.bootstrap.dependencies).toContain("infra");
  expect(app.manifest.stacks.apps.dependencies).toContain("bootstrap");
});
