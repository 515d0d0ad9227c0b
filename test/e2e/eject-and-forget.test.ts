import { readFileSync, writeFileSync } from "node:fs";
import { AksUpgradeChannel } from "../../lib/aks";
import { run } from "../../lib/cli/run";
import { aks, azureStack, resources, vmSize } from "../aks/support";
import { example, type Scenario, startScenario } from "../eks/scenario";
import { Project } from "../sandbox";
import { Azure } from "../sandbox/azure";
import { azureIds } from "../soak/support/other-ids";
import { runCli } from "./edits/cli";

// The two commands that take the library out of a state, on a cloud.

async function expectEmptyPlanAfterEject(project: Project) {
  expect((await runCli({ project }, "eject", "--yes")).text).toContain("The library has left");
  for (const { name } of project.stacks) {
    const terraform = (command: string) =>
      project.run("terraform", [`-chdir=terraform/stacks/${name}`, command, "-input=false", "-no-color"]);
    await terraform("init");
    expect((await terraform("plan")).text).toContain("No changes.");
  }
}

describe("EKS in two stacks", () => {
  let s: Scenario;
  let states: (readonly [string, Buffer])[];

  beforeAll(async () => {
    s = await startScenario({ region: "eu-west-1" });
    await s.project.synth(example("eks-two-stacks"));
    await s.project.deploy();
    const files: string[] = s.project.stacks.map(({ config }) => config.terraform.backend.local.path);
    states = files.map((file) => [file, readFileSync(file)]);
  });
  afterAll(() => s?.stop());

  test("leaves the library with nothing to change", () => expectEmptyPlanAfterEject(s.project));

  // With no API, what eject has done inside the cluster plays no part, so the earlier state takes it back.
  test("is destroyed down to an empty account after forget, when its API is gone", async () => {
    const { kube } = s.aws.cluster();
    await kube.api.delete("/api/v1/namespaces/default/services/nginx");
    await s.timeline.waitFor("finalized Service default/nginx");
    await kube.door.close();
    for (const [file, content] of states) writeFileSync(file, content);

    await s.project.run("/bin/sh", ["-ec", run(["forget", "cluster"], s.project.dir).stdout]);
    await s.project.destroy();

    expect(s.aws.leftovers()).toEqual([]);
  });
});

test("AKS leaves the library with nothing to change, with a policy's tags, an automatic patch, and what had to be imported", async () => {
  const azure = await Azure.start();
  const project = await Project.create(azure.project);
  try {
    const props = { tags: { team: "shop" }, version: "1.34", upgradeChannel: AksUpgradeChannel.PATCH };
    await project.synth((app) =>
      aks({ ...props, metricsPublisher: false }, azureStack(app)).addNodePool("apps", { vmSize }),
    );
    await project.deploy();
    azure.govern();
    azure.patchAutomatically();
    // As after Ctrl-C. An import makes no plan, and must still get past the look-ups of tags and versions.
    const stack = project.stack();
    const lost = ["role_assignment", "nat_gateway_public_ip_association"].map(
      (type) => resources(stack.config, type)[0].address,
    );
    await stack.run(["state", "rm", ...lost]);
    const errors = (await project.tryDeploy()).text.split("Error: ");
    for (const address of lost) {
      const id = await azureIds(azure)(
        errors.find((error) => error.includes(`with ${address},`))!,
        address,
        stack,
      );
      await stack.run(["import", "-input=false", address, id!]);
    }
    await expectEmptyPlanAfterEject(project);
  } finally {
    await Promise.all([project.stop(), azure.stop()]);
  }
});
