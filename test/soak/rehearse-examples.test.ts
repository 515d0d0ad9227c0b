import { join } from "node:path";
import { examples } from "../../scripts/examples";
import { repositoryRoot, type TempDir } from "../sandbox";
import { operatorChart } from "../sandbox/hcp";
import { CATALOG, StandInCharts } from "../sandbox/ready-made";
import { installPackage, UserProject } from "./rehearse/user";

// The tests download nothing, so small charts take the place of the published ones.
const standIns = new StandInCharts();
const charts = {
  ...Object.fromEntries(Object.keys(CATALOG).map((name) => [name, standIns.path(name)])),
  "hcp-terraform-operator": operatorChart,
};
let installed: TempDir;
beforeAll(async () => void (installed = await installPackage()));
afterAll(() => Promise.all([installed?.remove(), standIns.remove()]));

test.each(examples.map(({ name }) => name))("the example %s passes", async (name) => {
  const project = new UserProject(installed.path, { "rehearsal.yaml": JSON.stringify({ charts }) });
  await project.run(join(repositoryRoot, "examples", `${name}.ts`));
  const report = await project.rehearse(["--timeout=300"]);
  expect(report.failures).toEqual([]);
  expect(report.phases.map((phase) => [phase.name, phase.spans.length > 0])).toEqual([
    ["deploy", true],
    ["plan", false],
    ["destroy", true],
  ]);
});
