import type { App } from "cdktf";
import { HelmChart } from "cdktf-kube-lifecycle";
import { ExistingGkeCluster } from "cdktf-kube-lifecycle/gke";
import { newCluster, newStack, where } from "../gke/helpers";
import { charts, type Project } from "../sandbox";
import { GkeSandbox } from "../sandbox/google/scenario";

// An Autopilot cluster with a key for its disks, and a second app that finds it by name. The tests run in order.

const diskKeyId = "projects/keys/locations/europe-west1/keyRings/ring/cryptoKeys/disks";
let sandbox: GkeSandbox, owner: Project;

const guest = (autopilot: boolean) => (app: App) => {
  const stack = newStack(app, "guest");
  const cluster = new ExistingGkeCluster(stack, "gke", { ...where, autopilot });
  new HelmChart(stack, "hook", { cluster, chart: charts.hook, namespace: "default" });
};

beforeAll(async () => {
  sandbox = await GkeSandbox.start(where.name);
  owner = await sandbox.project((app) => {
    const cluster = newCluster({ autopilot: true, customerKeys: { diskKeyId } }, newStack(app));
    cluster.addWorkloadIdentity("shop", { namespace: "default", serviceAccountName: "shop" });
  });
});
afterAll(() => sandbox?.stop());

test("it deploys with no node, and plans empty", async () => {
  await owner.deploy();
  expect(sandbox.timeline.has("node added *")).toBe(false);
  expect((await owner.plan()).changes).toEqual([]);
});

test("control: kube-system takes no ConfigMap, so an app that does not expect Autopilot is told so at plan", async () => {
  const marker = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "marker", namespace: "kube-system" } };
  await expect(sandbox.kube.api.create(marker)).rejects.toThrow("is managed");
  const project = await sandbox.project(guest(false));
  expect((await project.tryPlan()).text).toContain("Set autopilot: true.");
});

test("as an existing cluster it takes a chart, whose delete hook gets a node of the cluster's own account", async () => {
  const { timeline, google } = sandbox;
  const project = await sandbox.project(guest(true));
  await project.deploy();
  expect(sandbox.machines.kubelet.nodes()).toEqual([]);
  await project.destroy();
  timeline.assertBefore("pool created demo/nap-1", "pod completed default/*");
  expect(timeline.all("pool created *")[0].detail).toMatchObject({
    config: {
      serviceAccount: [...google.iam.accounts.keys()].find((email) => email.startsWith("demo-")),
      tags: google.compute.list("firewall")[0].targetTags,
      bootDiskKmsKey: diskKeyId,
    },
  });
});

test("one destroy keeps the NAT and the nodes' and the key's roles to the end, and leaves nothing", async () => {
  await owner.destroy();
  sandbox.timeline.assertBefore("cluster deleted demo", /^(nat deleted|role revoked (project|key))/);
  expect(sandbox.google.inventory()).toEqual([]);
});
