import type { App } from "cdktf";
import type { GkeNodePoolOptions } from "cdktf-kube-lifecycle/gke";
import { machineType, newCluster, newStack, where } from "../gke/helpers";
import type { Project } from "../sandbox";
import { GkeSandbox } from "../sandbox/google/scenario";

// The only pool of a cluster is replaced. The tests run in order.

let sandbox: GkeSandbox, project: Project;

const app = (options: Partial<GkeNodePoolOptions>) => (root: App) =>
  newCluster({ location: "europe-west1-b" }, newStack(root)).addNodePool("apps", {
    machineType,
    successorFirst: true,
    ...options,
  });

beforeAll(async () => {
  sandbox = await GkeSandbox.start(where.name);
  project = await sandbox.project(app({}));
  await project.deploy();
  sandbox.machines.nodeDelayMs = 8_000;
});
beforeEach(() => sandbox.timeline.clear());
afterAll(() => sandbox?.stop());

test("its successor is Ready before it goes, and the next plan is empty", async () => {
  await project.synth(app({ spot: true }));
  await project.deploy();
  sandbox.timeline.assertBefore("node ready *", "node removed *");
  expect((await project.plan()).changes).toEqual([]);
});

test("control: without the hand-over, it goes first", async () => {
  await project.synth(app({ maxPods: 32 }));
  await project.deploy({ env: { KUBE_LIFECYCLE_SKIP_TEARDOWN: "stack/gke" } });
  sandbox.timeline.assertBefore("node removed *", "node ready *");
});

test("a destroy waits for no successor that the code has but that was never deployed", async () => {
  await project.synth(app({ maxPods: 64 }));
  await project.destroy();
  expect(sandbox.google.inventory()).toEqual([]);
});
