import type { App } from "cdktf";
import { HelmChart } from "cdktf-kube-lifecycle";
import { ExistingGkeCluster, type GkeClusterProps } from "cdktf-kube-lifecycle/gke";
import { machineType, newCluster, newStack, where } from "../gke/helpers";
import { charts, type Project, waitFor } from "../sandbox";
import { GkeSandbox } from "../sandbox/google/scenario";
import { editResources } from "../sandbox/terraform/edit";

// One Standard cluster with most features. The tests run in order.

const key = (name: string) => `projects/keys/locations/europe-west1/keyRings/ring/cryptoKeys/${name}`;
const AGENT = "serviceAccount:service-1@container-engine-robot.iam.gserviceaccount.com";
const KEY_ROLE = "roles/cloudkms.cryptoKeyEncrypterDecrypter";
let sandbox: GkeSandbox, project: Project;
let props: Partial<GkeClusterProps> = {
  customerKeys: { secretsKeyId: key("first"), diskKeyId: key("disks") },
  nodeAutoProvisioning: { maxCpus: 32, maxMemoryGb: 128, maxGpus: { "nvidia-l4": 2 } },
  maintenanceWindow: {
    days: ["Sunday"],
    startTime: "22:00",
    exclusions: { sale: { start: "2030-11-25T00:00:00Z", end: "2030-12-02T00:00:00Z", allowPatches: true } },
  },
  notificationTopicId: "projects/sandbox-project/topics/upgrades",
  network: { extraPodCidrs: { more: "10.16.0.0/16" }, proxyCidr: "10.1.0.0/23" },
  addons: { dnsCache: true, secretManager: true, costAllocation: true, binaryAuthorization: true, ray: true },
  fleetProject: "sandbox-project",
  gatewayApi: true,
  dualStack: true,
  networkTags: ["egress"],
};

function build(app: App, all = props) {
  const stack = newStack(app);
  const cluster = newCluster(all, stack);
  cluster.addNodePool("gpu", {
    machineType: "g2-standard-4",
    gpu: { type: "nvidia-l4" },
    maxSurge: 0,
    maxUnavailable: 1,
  });
  cluster.addNodePool("apps", {
    machineType,
    podRangeName: "more",
    metadata: { "shutdown-script": "echo ${HOSTNAME}" },
    sysctls: { "net.core.somaxconn": "4096" },
    staticCpuManager: true,
  });
  new HelmChart(stack, "shop", { cluster, chart: charts.app, namespace: "default" });
}
const edit = (changes: Partial<GkeClusterProps>) => ((props = { ...props, ...changes }), project.synth(build));
const live = () => [...sandbox.google.container.clusters.values()][0];
const pool = (name: string) => live().nodePools.find((one: any) => one.name === name);

beforeAll(async () => {
  sandbox = await GkeSandbox.start(where.name);
  project = await sandbox.project(build);
  // Another cluster of the project relies on this one.
  sandbox.google.iam.grant("key/first", KEY_ROLE, AGENT);
});
beforeEach(() => sandbox.timeline.clear());
afterAll(() => sandbox?.stop());

test("control: without a role on its key, the cluster is refused", async () => {
  await project.synth((app) => build(app, { ...props, customerKeys: { diskKeyId: key("disks"), assignRoles: false } }));
  expect((await project.tryDeploy()).text).toContain("The service agent of compute-system may not use");
});

test("control: so is auto-provisioning on the default account", async () => {
  await edit({});
  editResources(project.stack(), "google_container_cluster", (cluster) => {
    delete cluster.cluster_autoscaling.auto_provisioning_defaults;
  });
  expect((await project.tryDeploy()).text).toContain("default Compute Engine service account is disabled");
});

test("it deploys with the GPU pool last, keeps its nodes private, and plans empty", async () => {
  await edit({});
  await project.deploy();
  sandbox.timeline.assertBefore("pool created demo/apps", "pool created demo/gpu");
  expect(pool("gpu").config.taints).toEqual([expect.objectContaining({ key: "nvidia.com/gpu" })]);
  expect(pool("apps")).toMatchObject({
    networkConfig: { podRange: "more", enablePrivateNodes: true },
    config: { kubeletConfig: { cpuCfsQuota: true }, metadata: { "shutdown-script": "echo ${HOSTNAME}" } },
  });
  expect(live().maintenancePolicy.window.recurringWindow.window.endTime).toBe("2024-01-02T10:00:00Z");
  const plan = await project.plan();
  expect(plan.empty ? "" : plan.output).toBe("");
});

test("the DNS endpoint is opened in one deploy and used from the next, without the cluster's authority", async () => {
  await edit({ dnsEndpoint: true, useDnsEndpoint: false });
  await project.deploy();
  expect(sandbox.timeline.has("dns endpoint used")).toBe(false);
  await edit({ useDnsEndpoint: undefined });
  await project.deploy();
  expect(sandbox.timeline.has("dns endpoint used")).toBe(true);
  expect(sandbox.timeline.all(/^(finalized|node removed|destroying helm)/)).toEqual([]);
});

test("an existing cluster that has only its DNS name is reached too, where pinning its authority fails", async () => {
  const { endpoint } = live();
  live().endpoint = live().controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint;
  const guest = await sandbox.project((app) => new ExistingGkeCluster(newStack(app), "gke", where));
  await guest.deploy();
  await guest.destroy();
  editResources(guest.stack(), "null_resource", ({ triggers }) => {
    if (triggers.ca) triggers.ca = btoa(sandbox.kube.caCertificate);
  });
  expect((await guest.tryDeploy()).text).toContain("certificate signed by unknown authority");
  live().endpoint = endpoint;
});

test("the Secrets' key changes, and is given up only after they have been decrypted", async () => {
  const diskKeyId = key("disks");
  await edit({ customerKeys: { secretsKeyId: key("second"), diskKeyId } });
  await project.deploy();
  sandbox.timeline.assertBefore("role granted key/second *", "cluster updated demo", "role revoked key/first *");

  await project.synth((app) => build(app, { ...props, customerKeys: undefined, allowReplacement: true }));
  expect((await project.tryPlan()).text).toContain("Secrets are still encrypted with that key");

  sandbox.timeline.clear();
  await edit({ customerKeys: { diskKeyId } });
  await project.deploy();
  sandbox.timeline.assertBefore("cluster updated demo", "role revoked key/second *");
  expect(live().databaseEncryption.state).toBe("DECRYPTED");
});

test("one destroy drains a Gateway, outlasts GKE's own pool, and leaves only the other cluster's role", async () => {
  const { kube, machines, timeline, google } = sandbox;
  const metadata = { name: "web", namespace: "default" };
  await kube.api.create({ apiVersion: "gateway.networking.k8s.io/v1", kind: "Gateway", metadata, spec: {} });
  const spec = { nodeSelector: { "cloud.google.com/gke-nodepool": "nap-1" }, containers: [{ name: "a", image: "a" }] };
  await kube.api.create({ apiVersion: "v1", kind: "Pod", metadata, spec });
  await waitFor(
    "a pool and a load balancer",
    () => pool("nap-1") && machines.orphans().includes("Gateway default/web"),
  );

  await project.destroy();

  timeline.assertBefore("finalized Gateway default/web", "subnetwork deleted *-proxies");
  timeline.assertBefore("pool deleted demo/nap-1", /^(nat deleted|role revoked)/);
  expect(google.inventory()).toEqual([`key/first ${KEY_ROLE} ${AGENT}`]);
});

test("control: with no node left, a namespace never finishes deleting", async () => {
  const { kube, machines } = sandbox;
  machines.runsMetricsServer = true;
  await machines.removePool({ name: "none", locations: [], initialNodeCount: 0 });
  const discovery = () =>
    kube.api.get("/apis/metrics.k8s.io/v1beta1").then(
      () => false,
      ({ status }) => status === 503,
    );
  await waitFor("the metrics API to fail", discovery);
  await kube.api.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "early" } });
  await kube.api.delete("/api/v1/namespaces/early");
  const stuck = await kube.api.waitFor("/api/v1/namespaces/early", (namespace) => namespace?.status.conditions);
  expect(stuck.status.conditions).toContainEqual(
    expect.objectContaining({ type: "NamespaceDeletionDiscoveryFailure", status: "True" }),
  );
});
