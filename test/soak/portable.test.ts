import { Project, Timeline } from "../sandbox";
import { Azure } from "../sandbox/azure";
import { GkeSandbox } from "../sandbox/google/scenario";
import { ControllersOnEks, StandInCharts, startControllers } from "../sandbox/ready-made";
import { expectPortableLife, portable } from "../sandbox/ready-made/portable";

// test/e2e/controllers-portable.test.ts runs the same function on an existing cluster.
const knobs = { webhookDelayMs: 3000, finalizeMs: 500 };
const charts = new StandInCharts();
afterAll(() => charts.remove());

test.concurrent("on EKS", async () => {
  // The example installs no load balancer controller, so EKS's own serves Traefik.
  const scenario = await ControllersOnEks.start(portable("eks"), { ...knobs, cloudController: {} });
  try {
    await expectPortableLife(scenario.project);
    expect(scenario.aws.leftovers()).toEqual([]);
  } finally {
    await scenario.stop();
  }
});

test.concurrent("on AKS", async () => {
  const timeline = new Timeline();
  const azure = await Azure.start({ timeline });
  try {
    await startControllers(azure.kubernetes, knobs, ["cert-manager"]);
    const project = await Project.create({ ...azure.project, timeline, build: portable("aks", charts) });
    await expectPortableLife(project).finally(() => project.stop());
    expect([...azure.resources(), ...azure.kubernetes.cloud.orphans()]).toEqual([]);
  } finally {
    await azure.stop();
  }
});

test.concurrent("on GKE", async () => {
  const sandbox = await GkeSandbox.start("portable");
  try {
    await startControllers({ kube: sandbox.kube, kubelet: sandbox.machines.kubelet }, knobs, ["cert-manager"]);
    await expectPortableLife(await sandbox.project(portable("gke", charts)));
    expect([...sandbox.google.inventory(), ...sandbox.machines.orphans()]).toEqual([]);
  } finally {
    await sandbox.stop();
  }
});
