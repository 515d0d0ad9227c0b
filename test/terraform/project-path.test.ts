import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { App, Aspects, TerraformLocal, TerraformStack } from "cdktf";
import { pathAtDeploy } from "../../lib/terraform/project-path";
import { tempDir } from "../../lib/rehearsal/sandbox/support/process";
import { newCluster, synthApp } from "../wiring/support";

test.each([false, true])(
  "the first synth into a nested output folder finds the project (Aspect: %s)",
  async (aspect) => {
    const project = tempDir("project");
    try {
      mkdirSync(join(project.path, "build"));
      const context = { cdktfJsonPath: join(project.path, "cdktf.json") };
      const app = new App({ outdir: join(project.path, "build/out"), context });
      const stack = new TerraformStack(app, "main");
      newCluster(stack);
      new TerraformLocal(stack, "path", pathAtDeploy(stack, "kube/config"));
      if (aspect) Aspects.of(stack).add({ visit() {} });

      const [first, second] = [synthApp(app), synthApp(app)].map(({ main }) => main.locals.path);

      expect([first, second]).toEqual(["../../../../kube/config", "../../../../kube/config"]);
    } finally {
      await project.remove();
    }
  },
);
