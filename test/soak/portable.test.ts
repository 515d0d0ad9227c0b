import { Project } from "../sandbox";
import { Azure } from "../sandbox/azure";
import { GkeSandbox } from "../sandbox/google/scenario";
import { ControllersOnEks, StandInCharts, startControllers } from "../sandbox/ready-made";
import { expectPortableLife, portable } from "../sandbox/ready-made/portable";

// test/e2e/controllers-portable.test.ts runs the same function on an existing cluster.
const knobs = { webhookDelayMs: 3000, finalizeMs: 500 };
const charts = new StandInCharts();
let eks: ControllersOnEks;
let azure: Azure;
let google: GkeSandbox;
let onAks: Project;
let onGke: Project;

// All synthesis comes first: it blocks this process, and with it the stand-ins that a deploy would be calling.
beforeAll(async () => {
  // The example installs no load balancer controller, so EKS's own serves Traefik.
  eks = await ControllersOnEks.start(portable("eks"), { ...knobs, cloudController: {} });
  [azure, google] = await Promise.all([Azure.start(), GkeSandbox.start("portable")]);
  onAks = await Project.create({ ...azure.project, build: portable("aks", charts) });
  onGke = await google.project(portable("gke", charts));
  await startControllers(azure.kubernetes, knobs, ["cert-manager"]);
  await startControllers({ kube: google.kube, kubelet: google.machines.kubelet }, knobs, ["cert-manager"]);
});
afterAll(async () => {
  await onAks?.stop();
  await Promise.all([eks?.stop(), azure?.stop(), google?.stop(), charts.remove()]);
});

test.concurrent("on EKS", async () => {
  await expectPortableLife(eks.project);
  expect(eks.aws.leftovers()).toEqual([]);
});

test.concurrent("on AKS", async () => {
  await expectPortableLife(onAks);
  expect([...azure.resources(), ...azure.kubernetes.cloud.orphans()]).toEqual([]);
});

test.concurrent("on GKE", async () => {
  await expectPortableLife(onGke);
  expect([...google.google.inventory(), ...google.machines.orphans()]).toEqual([]);
});
