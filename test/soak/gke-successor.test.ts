import type { App } from "cdktf";
import type { GkeNodePoolOptions } from "cdktf-kube-lifecycle/gke";
import { machineType, newCluster, newStack, where } from "../gke/helpers";
import type { Project } from "../sandbox";
import { GkeSandbox } from "../sandbox/google/scenario";

// The only pool of a cluster is replaced. The tests run in order.

let sandbox: GkeSandbox, project: Project;

const app = (options: Partial<GkeNodePoolOptions>) => (root: App) =>
  newCluster({ location: "europe-west1-b" }, newStack(root)).addNodePool("apps", { machineType, ...options });

beforeAll(async () => {
  sandbox = await GkeSandbox.start(where.name);
  project = await sandbox.project(app({}));
  await project.deploy();
  sandbox.machines.nodeDelayMs = 8_000;
});
beforeEach(() => sandbox.timeline.clear());
afterAll(() => sandbox?.stop());

test("without successorFirst, the deploy stops with its nodes intact", async () => {
  await project.synth(app({ spot: true }));
  expect((await project.tryDeploy()).text).toContain("Give it successorFirst: true");
  expect(sandbox.timeline.all(/^(pool deleted|node removed)/)).toEqual([]);
});

test.each([
  ["once it is given that option", { spot: true }],
  ["at its next change", { spot: false }],
])("%s, its successor is Ready before it goes, and the next plan is empty", async (_, options) => {
  await project.synth(app({ successorFirst: true, ...options }));
  await project.deploy();
  sandbox.timeline.assertBefore("node ready *", "node removed *");
  expect((await project.plan()).changes).toEqual([]);
});

test("control: without the hand-over, it goes first", async () => {
  await project.synth(app({ successorFirst: true, maxPods: 32 }));
  await project.deploy({ env: { KUBE_LIFECYCLE_SKIP_TEARDOWN: "stack/gke" } });
  sandbox.timeline.assertBefore("node removed *", "node ready *");
});

test("a destroy waits for no successor that the code has but that was never deployed", async () => {
  await project.synth(app({ successorFirst: true, maxPods: 64 }));
  await project.destroy();
  expect(sandbox.google.inventory()).toEqual([]);
});
