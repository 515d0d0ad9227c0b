import { type App, TerraformStack, TerraformVariable } from "cdktf";
import { keepDisksReadable } from "../../lib/gke/customer-keys";
import { guardReplacement } from "../../lib/steps/replacement";
import { TerraformData } from "../../lib/terraform/terraform-data";
import { Project, waitFor } from "../sandbox";

// The guard by itself, around a resource that needs no provider. Each cloud's own scenario shows it on a real cluster
// resource. The tests run in order.

let project: Project;
const REFUSAL = "replaces the cluster under the same name";

function edit({ name = "one", range = "a", zone = "a", size = 1, hidden = "a", allow = false, guard = true } = {}) {
  return project.synth((app: App) => {
    const stack = new TerraformStack(app, "main");
    const secret = new TerraformVariable(stack, "zone", { default: zone, sensitive: true }).stringValue;
    const attributes = { input: size, triggers_replace: [name, range, secret, hidden] };
    const cluster = new TerraformData(stack, "cluster", attributes);
    if (guard) guardReplacement(stack, cluster, { name, allowReplacement: allow, causes: { range, zone: secret } });
  });
}
const clusterId = () =>
  project.stack().state.resources.find(({ name }) => name === "cluster").instances[0].attributes.id;

/** Plans are told apart by their time, in seconds. A cluster takes longer than that to create, but this one does not. */
async function deploy() {
  await project.deploy();
  const second = Math.floor(Date.now() / 1000);
  await waitFor("the next second", () => Math.floor(Date.now() / 1000) > second);
}

beforeAll(async () => void (project = await Project.create({})));
afterAll(() => project?.stop());

test("it is added to what is deployed, and lets an update through", async () => {
  await edit({ guard: false });
  await deploy();
  const id = clusterId();
  await edit();
  await deploy();
  expect((await project.plan()).empty).toBe(true);
  await edit({ size: 2 });
  expect((await project.plan()).changes).toEqual([{ address: "terraform_data.cluster", action: "update" }]);
  await deploy();
  expect(clusterId()).toBe(id);
});

test.each([
  ["a prop", { range: "b" }, "Changed since it was created: range."],
  ["a sensitive token", { zone: "b" }, "zone has changed since the cluster was created"],
  ["what no prop stands for", { hidden: "b" }, "see what the plan marks with 'forces replacement'"],
])("a replacement over %s is refused", async (_, changes, cause) => {
  const id = clusterId();
  await edit(changes);
  const { text } = await project.tryDeploy();
  expect(text).toContain(REFUSAL);
  expect(text).toContain(cause);
  expect(clusterId()).toBe(id);
});

test("so is one that is asked for with -replace", async () => {
  await edit();
  expect((await project.tryPlan({ args: ["-replace=terraform_data.cluster"] })).text).toContain(REFUSAL);
});

test.each([
  ["allowReplacement", { range: "b", allow: true }],
  ["a new name", { range: "c", name: "two" }],
])("with %s it goes ahead, and the new cluster is guarded", async (_, changes) => {
  const id = clusterId();
  await edit(changes);
  await deploy();
  expect(clusterId()).not.toBe(id);
  await edit({ ...changes, allow: false });
  expect((await project.plan()).empty).toBe(true);
  await edit({ ...changes, allow: false, range: "a" });
  expect((await project.tryPlan()).text).toContain("Changed since it was created: range.");
});

test("a destroy is not refused, even with such a change in the code", async () => {
  await project.destroy();
  expect(await project.stack().stateList()).toEqual([]);
});

test("a disk key whose role a first stack grants can be neither changed nor removed, until the user grants it", async () => {
  const keys = await Project.create({});
  const attempt = async (customerKeys) => {
    await keys.synth((app: App) => {
      const stack = new TerraformStack(app, "main");
      keepDisksReadable(stack, new TerraformData(stack, "cluster"), customerKeys);
    });
    const { exitCode, text } = await keys.tryDeploy();
    return exitCode === 0 ? "deployed" : text;
  };

  expect([await attempt(undefined), await attempt({ diskKeyId: "a" })]).toEqual(["deployed", "deployed"]);
  for (const changed of [{ diskKeyId: "b" }, {}]) expect(await attempt(changed)).toContain("would lose their key");
  expect(await attempt({ diskKeyId: "b", assignRoles: false })).toBe("deployed");
  await keys.stop();
});
