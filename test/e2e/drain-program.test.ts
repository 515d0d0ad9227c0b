import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { charts, CloudController, FinalizerController, Kubelet, Project, waitFor, Webhook } from "../sandbox";
import {
  claim,
  configMap,
  KEEP,
  deployment,
  ingress,
  object,
  ownedBy,
  retainClass,
  service,
  statefulSet,
} from "./teardown/objects";
import { CLUSTER, drainOf, Program } from "./teardown/program";

const INPUTS = join(__dirname, "teardown/inputs");
const SERVICES = "/api/v1/namespaces/shop/services";
const CLAIMS = "/api/v1/namespaces/shop/persistentvolumeclaims";
const VOLUMES = "/api/v1/persistentvolumes";
const APPS = "/apis/argoproj.io/v1alpha1/namespaces/shop/applications";
const WIDGETS = "/apis/example.com/v1/namespaces/shop/widgets";
const CLEANUP = "service.kubernetes.io/load-balancer-cleanup";
const CASCADE = "test.example.com/resources";
const HELD = { finalizers: ["test.example.com/held"] };
/** For runs that must time out. On a busy machine, one look at the cluster can take several seconds. */
const SHORT = { timeoutSeconds: 12 };

const argo = { step: "gitops", apiGroup: "argoproj.io" };
const ARGO = [
  { ...argo, kind: "ApplicationSet", orphanDependents: true },
  {
    ...argo,
    kind: "Application",
    cascadeFinalizer: CASCADE,
    suspendPatch: '{"spec":{"syncPolicy":{"automated":null}}}',
  },
  { ...argo, kind: "AppProject" },
];
const karpenter = { step: "nodes", apiGroup: "karpenter.sh" };
const KARPENTER = [
  { ...karpenter, kind: "NodePool" },
  { ...karpenter, kind: "NodeClaim", waitOnly: true },
];

const widget = (id: string, metadata = {}) => object("example.com/v1", "Widget", id, { metadata });
const pool = (name: string, rest = {}) => object("karpenter.sh/v1", "NodePool", name, rest);
const application = (name: string, metadata = {}) =>
  object("argoproj.io/v1alpha1", "Application", `shop/${name}`, { metadata, spec: { syncPolicy: { automated: {} } } });

let program: Program;
let cloud: CloudController;
let kubelet: Kubelet;
let api: Program["kube"]["api"];
let timeline: Program["kube"]["timeline"];

const provisioned = (count: number) => waitFor(`${count} cloud resources`, () => cloud.orphans().length === count);
const bound = (name: string) => api.waitFor(`${CLAIMS}/${name}`, (found) => found?.status.phase === "Bound");

async function cascading(name: string, resources?: object[]) {
  await program.create(application(name, { finalizers: [CASCADE] }));
  if (resources) await api.patch(`${APPS}/${name}/status`, { status: { resources } });
}

beforeAll(async () => {
  program = await Program.start();
  ({ api, timeline } = program.kube);
  await program.install(
    ["shop", "other"],
    ["gateway.networking.k8s.io/v1", "Gateway"],
    ["argoproj.io/v1alpha1", "Application"],
    ["argoproj.io/v1alpha1", "ApplicationSet"],
    ["argoproj.io/v1alpha1", "AppProject"],
    ["karpenter.sh/v1", "NodePool", { scope: "Cluster" }],
    ["karpenter.sh/v1", "NodeClaim", { scope: "Cluster" }],
    ["example.com/v1", "Widget"],
    ["external-secrets.io/v1", "ExternalSecret"],
  );
  await api.create(retainClass);
  kubelet = await Kubelet.start(program.kube);
  await kubelet.addNode("node-1");
  cloud = await CloudController.start(program.kube, { finalizeMs: 100 });
});

afterEach(async () => {
  await program.reset();
  for (const { metadata } of await api.list(CLAIMS)) await api.delete(`${CLAIMS}/${metadata.name}`);
  const reclaim = { spec: { persistentVolumeReclaimPolicy: "Delete" } };
  for (const { metadata } of await api.list(VOLUMES))
    await api.patch(`${VOLUMES}/${metadata.name}`, reclaim).catch(() => {});
  await waitFor("a clean cluster", async () => cloud.orphans().length + (await api.list(VOLUMES)).length === 0);
  timeline.clear();
});

afterAll(() => program?.kube.stop());

describe("the order", () => {
  test("each step's finalizers are done before the next step deletes anything", async () => {
    const controllers = await Promise.all(
      [
        "/apis/argoproj.io/v1alpha1/applications",
        "/apis/karpenter.sh/v1/nodepools",
        "/apis/karpenter.sh/v1/nodeclaims",
      ].map((path) =>
        FinalizerController.start(program.kube, { path, finalizer: "test.example.com/slow", finalizeMs: 100 }),
      ),
    );
    const owner = await program.create(pool("general"));
    await program.create(
      object("karpenter.sh/v1", "NodeClaim", "machine", { metadata: ownedBy(owner) }),
      application("web"),
      ingress("shop/web"),
      object("gateway.networking.k8s.io/v1", "Gateway", "shop/web"),
      service("shop/web"),
      service("shop/internal", {}, "ClusterIP"),
      claim("shop/data"),
      deployment("shop/web", "data"),
    );
    await provisioned(4);
    await waitFor("the finalizers", () => controllers.every((controller) => controller.orphans().length === 1));
    await timeline.waitFor("pod ready shop/web-*");
    program.kube.door.intercept = ({ method, path }) => {
      if (method === "DELETE") timeline.record(`delete ${path.split("/").at(-2)}`);
    };
    // The garbage collector is slow to learn of new kinds.
    const stop = timeline.on("finalized NodePool *", () => void api.delete("/apis/karpenter.sh/v1/nodeclaims/machine"));

    const output = await program.teardown({ deleteVolumeClaims: true, rules: [...KARPENTER, ...ARGO] }).passes();

    stop();
    await Promise.all(controllers.map((controller) => controller.stop()));
    timeline.assertBefore(
      "finalized Application *",
      "delete ingresses",
      "finalized Ingress *",
      "delete gateways",
      "finalized Gateway *",
      "delete services",
      "finalized Service *",
      "delete deployments",
      "delete persistentvolumeclaims",
      "finalized Volume *",
      "delete nodepools",
      "finalized NodeClaim *",
    );
    expect(timeline.has("delete nodeclaims")).toBe(false);
    expect(cloud.orphans()).toEqual([]);
    expect(await program.standing(SERVICES)).toEqual(["internal"]);
    expect(output).toContain("Deleting Service shop/web");
  });

  test("the workloads teardown only stops GitOps", async () => {
    await program.create(application("web"), service("shop/web"));
    await program.teardown({ rules: ARGO }, { stage: "workloads" }).passes();
    expect(program.writes).toEqual([`DELETE ${APPS}/web`]);
  });

  test("a rule can pick objects by annotation, and one for a kind that is not installed is skipped", async () => {
    const annotated = (value: string) => ({ annotations: { neg: value } });
    await program.create(
      service("shop/a", annotated('{"exposed":1}'), "ClusterIP"),
      service("shop/b", annotated("{}"), "ClusterIP"),
    );
    const step = "load-balancers";
    const rules = [
      { step, apiGroup: "absent.example.com", kind: "Thing" },
      { step, apiGroup: "example.com", kind: "Absent" },
      { step, apiGroup: "", kind: "Service", annotation: { name: "neg", contains: "exposed" } },
    ];
    await program.teardown({ rules }).passes();
    expect(program.writes).toEqual([`DELETE ${SERVICES}/a`]);
  });
});

describe("when it may delete", () => {
  beforeEach(() => program.create(service("shop/web")).then(() => provisioned(1)));

  test.each([
    ["another UID", { name: "marker", uid: "another" }, "has the UID"],
    ["no marker", { name: "absent", uid: "another" }, "is not there"],
  ])("not on a cluster with %s", async (_, marker, message) => {
    const output = await program.teardown({}, { marker: { namespace: "kube-system", ...marker } }).fails();
    expect(output).toContain("is not the cluster that this stack was deployed to");
    expect(output).toContain(message);
    expect(output).toContain(`KUBE_LIFECYCLE_SKIP_TEARDOWN=${CLUSTER}`);
    expect(program.kube.door.requests).toHaveLength(1);
  });

  test("not without a drain", async () => {
    await program.teardown(null).passes();
    expect(program.writes).toEqual([]);
  });

  test("not in a destroy of a part: workloads skips, a guard only waits, and the others fail", async () => {
    program.extent = "part";
    await program.create(application("web"));
    const finalizes = [{ apiGroup: "", kind: "Service", finalizers: [CLEANUP] }];
    const [workloads, config, guard] = await Promise.all([
      program.teardown({ rules: ARGO }, { stage: "workloads" }).passes(),
      program.teardown({}, SHORT).fails(),
      program.start("guard", { ...SHORT, controller: "app/lb", finalizes, drain: drainOf() }).fails(),
    ]);
    expect(workloads).toContain("GitOps is left running");
    expect(config).toMatch(/will not delete Service shop\/web.*-target, -replace or taint/);
    expect(guard).toMatch(/The guard only waits[^]*Service shop\/web, held by/);
    expect(program.writes).toEqual([]);
  });

  test("where the command is not seen, only with this run's permit or the user's word", async () => {
    program.extent = undefined;
    await program.start("permit", {}, { KUBE_LIFECYCLE_PLAN: '{"time":"an earlier run"}' }).passes();
    expect(await program.teardown({}, SHORT).fails()).toContain(`KUBE_LIFECYCLE_DESTROY=whole:${CLUSTER}`);
    expect(program.writes).toEqual([]);

    await program.permit();
    await program.teardown().passes();
    expect(cloud.orphans()).toEqual([]);
  });

  test("nobody is asked when there is nothing to delete", async () => {
    program.extent = undefined;
    expect(await program.teardown({ scope: { namespaces: ["other"] } }).passes()).toBe("");
  });

  test("the way past names the cluster, and needs no connection", async () => {
    const skipped = await program.teardown({}, {}, { TOKEN: "", KUBE_LIFECYCLE_SKIP_TEARDOWN: CLUSTER }).passes();
    expect(skipped).toMatch(/WARNING.*SKIPPED/);
    expect(program.kube.door.requests).toEqual([]);
    await program.teardown({}, {}, { KUBE_LIFECYCLE_SKIP_TEARDOWN: "true" }).passes();
    expect(cloud.orphans()).toEqual([]);
  });
});

describe("a scope", () => {
  const labels = { team: "a" };
  test.each([
    [{ scope: { namespaces: ["shop"] } }, ["shop/a", "shop/b"]],
    [{ scope: { labels } }, ["other/a", "pool-a", "shop/a"]],
    [{ scope: { labels, namespaces: ["shop"] } }, ["shop/a"]],
    [{ scope: { namespaces: [] } }, []],
    [{ excludeNamespaces: ["shop"] }, ["other/a", "pool-a", "pool-b"]],
  ])("%j deletes %j", async (drain, expected) => {
    await program.create(service("shop/a", { labels }), service("shop/b"), service("other/a", { labels }));
    await program.create(pool("pool-a", { metadata: { labels } }), pool("pool-b"));
    await program.teardown({ ...drain, rules: KARPENTER }).passes();
    const deleted = program.writes.map((write) => write.replace(/.*\/(namespaces|nodepools)\/|services\//g, ""));
    expect(deleted.sort()).toEqual(expected);
  });

  test("holds for what an object owns, and the keep mark holds within it", async () => {
    const owner = await program.create(service("shop/a", { labels }));
    await program.create(configMap("shop/owned", {}, ownedBy(owner)), service("shop/kept", { labels, ...KEEP }));
    const output = await program.teardown({ scope: { labels } }, { stage: "nodes" }).passes();
    expect(await program.standing(SERVICES)).toEqual(["kept"]);
    expect((await api.get("/api/v1/namespaces/shop/configmaps/owned")).metadata.ownerReferences).toBeUndefined();
    expect(output).toContain("- Service shop/kept (left, because it is marked kube-lifecycle/keep)");
  });

  test("of namespaces needs no permissions elsewhere", async () => {
    const apiGroup = "rbac.authorization.k8s.io";
    const binding = (id: string) =>
      object(`${apiGroup}/v1`, "RoleBinding", id, {
        roleRef: { apiGroup, kind: "ClusterRole", name: "cluster-admin" },
        subjects: [{ apiGroup, kind: "User", name: "tenant" }],
      });
    await program.create(binding("shop/tenant"), binding("kube-system/tenant"), service("shop/web"));
    await provisioned(1);
    const env = { TOKEN: program.kube.issueToken("tenant") };
    const output = await program
      .teardown({ scope: { namespaces: ["shop"] }, rules: KARPENTER }, { stage: "nodes" }, env)
      .passes();
    expect(output).toContain("may not list PersistentVolumes");
    expect(cloud.orphans()).toEqual([]);
  });
});

describe("volumes", () => {
  test("without opt-in, claims stay and only the last teardown lists their volumes", async () => {
    await program.create(claim("shop/data"), deployment("shop/web", "data"));
    await bound("data");
    expect(await program.teardown().passes()).toBe("");
    const output = await program.teardown({}, { stage: "nodes" }).passes();
    expect(output).toMatch(new RegExp(`will remain.*\\n- ${cloud.volumes[0].id} .*claim shop/data`));
    expect(program.writes).toEqual([]);
  });

  test("the volume of a claim that Terraform deleted is waited for", async () => {
    await program.create(claim("shop/data"));
    await bound("data");
    const release = cloud.hold();
    await api.delete(`${CLAIMS}/data`);
    const run = program.teardown();
    await run.says(/Waiting for volumes to go: .*PersistentVolume/).finally(release);
    await run.passes();
    expect(cloud.orphans()).toEqual([]);
  });

  test("with opt-in, a Retain claim outlives even the StatefulSet that owns it", async () => {
    await program.create(statefulSet("shop/db", { cache: undefined, data: "retain" }), claim("shop/kept", "retain"));
    await program.create(deployment("shop/keeper", "kept"));
    await timeline.waitFor("pod ready shop/db-0");
    await bound("kept");
    await api.waitFor(`${CLAIMS}/data-db-0`, (found) => found.metadata.ownerReferences);

    await program.teardown({ deleteVolumeClaims: true }).passes();

    expect(await program.standing(CLAIMS)).toEqual(["data-db-0", "kept"]);
    expect((await api.get(`${CLAIMS}/data-db-0`)).metadata.ownerReferences).toBeUndefined();
    expect(cloud.volumes.map((volume) => volume.claim).sort()).toEqual(["shop/data-db-0", "shop/kept"]);
    expect(await program.standing("/apis/apps/v1/namespaces/shop/deployments")).toEqual(["keeper"]);
  });

  test("a claim stays when what holds it is out of scope", async () => {
    const labels = { team: "a" };
    await program.create(claim("shop/data", undefined, { labels }), deployment("shop/web", "data"));
    await timeline.waitFor("pod ready shop/web-*");
    const output = await program.teardown({ deleteVolumeClaims: true, scope: { labels } }, { stage: "nodes" }).passes();
    expect(output).toContain("may not delete Deployment shop/web");
    expect(program.writes).toEqual([]);
  });

  test("without opt-in, a rule's object goes without the claims that it owns", async () => {
    await program.create(statefulSet("shop/db", { data: undefined }));
    await api.waitFor(`${CLAIMS}/data-db-0`, (found) => found?.metadata.ownerReferences);
    await program.teardown({ rules: [{ step: "gitops", apiGroup: "apps", kind: "StatefulSet" }] }).passes();
    const { metadata } = await api.get(`${CLAIMS}/data-db-0`);
    expect([metadata.deletionTimestamp, metadata.ownerReferences]).toEqual([undefined, undefined]);
    await api.delete("/api/v1/namespaces/shop/pods/db-0");
  });

  test("a rule's object stays if its controller would delete a dependent that has to stay", async () => {
    for (const deletionPolicy of ["Delete", "Retain"]) {
      const id = `shop/${deletionPolicy.toLowerCase()}`;
      const spec = { target: { deletionPolicy } };
      const owner = await program.create(object("external-secrets.io/v1", "ExternalSecret", id, { spec }));
      await program.create(configMap(id, {}, { ...KEEP, ...ownedBy(owner) }));
    }
    const rule = { step: "volumes", apiGroup: "external-secrets.io", kind: "ExternalSecret", orphanDependents: true };
    await program.teardown({ rules: [rule] }).passes();
    expect(await program.standing("/apis/external-secrets.io/v1/externalsecrets")).toEqual(["delete"]);
    expect(await program.standing("/api/v1/namespaces/shop/configmaps")).toEqual(
      expect.arrayContaining(["delete", "retain"]),
    );
  });

  test("a rule for namespaces is refused", async () => {
    const rules = [{ step: "gitops", apiGroup: "", kind: "Namespace" }];
    expect(await program.teardown({ rules }).fails()).toContain("could take volume claims along");
    expect(program.writes).toEqual([]);
  });
});

describe("on AKS", () => {
  const aks = (diskLoss: string) => ({ diskLoss, nodeResourceGroup: "MC_rg_a_westeurope" });
  const disk = (name: string, group: string) =>
    object("v1", "PersistentVolume", name, {
      spec: {
        capacity: { storage: "1Gi" },
        accessModes: ["ReadWriteOnce"],
        storageClassName: "none",
        csi: { driver: "disk.csi.azure.com", volumeHandle: `/subscriptions/1/resourceGroups/${group}/disks/${name}` },
      },
    });

  test("a disk in the node resource group stops the destroy before anything is deleted, unless its loss is accepted", async () => {
    await program.create(application("web"), disk("lost", "mc_rg_a_westeurope"), disk("safe", "disks"));

    const refusal = await program.teardown({ rules: ARGO }, { stage: "workloads", ...aks("refuse") }).fails();

    expect(refusal).toMatch(/AKS deletes these volumes.*\n- \S+\/lost .*policy Retain\)\nThe destroy has stopped/);
    expect(program.writes).toEqual([]);
    expect(await program.teardown({}, { stage: "nodes", ...aks("accept") }).passes()).toMatch(
      /Azure deletes these volumes together with the cluster:\n- \S+\/lost .*\nThese cloud volumes will remain.*\n- \S+\/safe /,
    );
  });

  test("so does a snapshot there, unless it is being deleted", async () => {
    const [version, scope] = ["snapshot.storage.k8s.io/v1", "Cluster"] as const;
    await program.install([], [version, "VolumeSnapshot"], [version, "VolumeSnapshotContent", { scope }]);
    const snapshots = [
      ["kept", "Retain", "MC_rg_a_westeurope"],
      ["nightly", "Delete", "MC_rg_a_westeurope"],
      ["safe", "Retain", "disks"],
      ["going", "Delete", "MC_rg_a_westeurope"],
    ];
    for (const [name, deletionPolicy, group] of snapshots) {
      const spec = { driver: "disk.csi.azure.com", deletionPolicy, volumeSnapshotRef: { namespace: "shop", name } };
      await program.create(
        object(version, "VolumeSnapshot", `shop/${name}`, { metadata: HELD }),
        object(version, "VolumeSnapshotContent", name, { spec }),
      );
      const status = { snapshotHandle: `/subscriptions/1/resourceGroups/${group}/snapshots/${name}` };
      await api.patch(`/apis/${version}/volumesnapshotcontents/${name}/status`, { status });
    }
    await api.delete(`/apis/${version}/namespaces/shop/volumesnapshots/going`);

    const refusal = await program.teardown({}, { stage: "workloads", ...aks("refuse") }).fails();

    expect(refusal.match(/(?<=VolumeSnapshotContent )\w+/g)).toEqual(["kept", "nightly"]);
    await program.teardown({}, { stage: "workloads", ...aks("accept") }).passes();
  });
});

describe("GitOps", () => {
  const inShop = (group: string, kind: string) => ({ group, kind, namespace: "shop", name: "db" });

  const idleSet = () => ({ ...statefulSet("shop/db", {}), spec: { ...statefulSet("shop/db", {}).spec, replicas: 0 } });
  const suspends = async (name: string, drain: object, reason: string) => {
    const output = await program.teardown({ rules: ARGO, ...drain }, { stage: "workloads" }).passes();
    expect(output).toContain(`Application shop/${name} is not deleted, because ${reason}`);
    expect(program.writes).toEqual([`PATCH ${APPS}/${name}`]);
  };

  test("one that deployed a kind not known to be harmless is suspended even with opt-in, until that kind is listed", async () => {
    await program.create(widget("shop/db"));
    await cascading("database", [inShop("example.com", "Widget")]);
    await suspends("database", { deleteVolumeClaims: true }, "it would take Widget shop/db along, which is of a kind");

    const run = program.teardown({ rules: ARGO, harmlessKinds: ["example.com/*"] }, { stage: "workloads" });
    await run.says(/Deleting Application shop\/database/);
    await program.release(`${APPS}/database`);
    await run.passes();
  });

  test("one that deploys its own controller is suspended, as nothing would be left to finalize it", async () => {
    const definition = { group: "apiextensions.k8s.io", kind: "CustomResourceDefinition" };
    await cascading("itself", [{ ...definition, name: "applications.argoproj.io" }]);
    await suspends("itself", {}, "it deploys its own controller").finally(() => program.release(`${APPS}/itself`));
  });

  test("one that deployed objects without the scope's labels is suspended", async () => {
    const labels = { team: "a" };
    await program.create(deployment("shop/db"), application("wide", { labels, finalizers: [CASCADE] }));
    await api.patch(`${APPS}/wide/status`, { status: { resources: [inShop("apps", "Deployment")] } });
    await suspends(
      "wide",
      { scope: { labels } },
      "it would take Deployment shop/db along, which is outside the drain's scope",
    );
  });

  test.each([
    [{ name: "production" }, "it deploys to another cluster"],
    [{ name: "in-cluster" }, "deleting it would run its delete hooks"],
  ])("one for %j with only a hook's finalizer is suspended", async (destination, reason) => {
    const hooked = application("hooked", { finalizers: ["post-delete-finalizer.argocd.argoproj.io"] });
    await program.create({ ...hooked, spec: { ...hooked.spec, destination } });
    await suspends("hooked", {}, reason).finally(() => program.release(`${APPS}/hooked`));
  });

  test("what could take claims along is suspended and listed, and does not block its controller's guard", async () => {
    await program.create(idleSet(), deployment("shop/db"));
    await cascading("stateful", [inShop("apps", "StatefulSet")]);
    await cascading("unknown");
    await cascading("stateless", [inShop("apps", "Deployment")]);
    await program.create(application("plain"), object("argoproj.io/v1alpha1", "AppProject", "shop/default"));

    const run = program.teardown({ rules: ARGO }, { stage: "nodes" });
    await run.says(/Waiting for GitOps objects to go: Application shop\/stateless/);
    await program.release(`${APPS}/stateless`);
    const output = await run.passes();

    expect(output).toContain(
      "- Application shop/stateful (suspended, because it would take StatefulSet shop/db along, which may hold data)",
    );
    expect(output).toContain("- Application shop/unknown (suspended, because it does not list what it deployed)");
    expect(output).toMatch(/- AppProject shop\/default \(left, because Application \S+ may need it\)/);
    expect((await api.list(APPS)).map(({ metadata, spec }) => [metadata.name, metadata.finalizers, spec])).toEqual([
      ["stateful", [CASCADE], { syncPolicy: {} }],
      ["unknown", [CASCADE], { syncPolicy: {} }],
    ]);
    const finalizes = [{ apiGroup: "argoproj.io", kind: "Application", finalizers: [CASCADE] }];
    const guard = program.start("guard", { controller: "app/argo", finalizes, drain: drainOf({ rules: ARGO }) });
    expect(await guard.passes()).toContain("Left on purpose, with a finalizer of app/argo: 2 Application objects");
  });

  test("with opt-in it is deleted, unless it holds a Retain claim", async () => {
    await program.create(claim("shop/db", "retain"));
    await bound("db");
    await cascading("retained", [inShop("", "PersistentVolumeClaim")]);
    await cascading("stateful", [inShop("apps", "StatefulSet")]);
    const run = program.teardown({ rules: ARGO, deleteVolumeClaims: true }, { stage: "workloads" });
    await run.says(/Waiting for GitOps/);
    await program.release(`${APPS}/stateful`);
    await run.passes();
    expect(program.writes).toEqual([`PATCH ${APPS}/retained`, `DELETE ${APPS}/stateful`]);
  });

  test("a parent is stopped before its children are deleted", async () => {
    await program.create(application("root"), object("argoproj.io/v1alpha1", "ApplicationSet", "shop/db"));
    await api.patch(`${APPS}/root/status`, { status: { resources: [inShop("argoproj.io", "ApplicationSet")] } });
    const run = program.teardown({ rules: ARGO });
    const set = "/apis/argoproj.io/v1alpha1/namespaces/shop/applicationsets/db";
    await api.waitFor(set, (found) => !found || found.metadata.finalizers?.includes("orphan"));
    // The garbage collector is slow to learn of new kinds.
    await program.release(set).catch(() => {});
    await run.passes();
    expect(program.writes).toEqual([`PATCH ${APPS}/root`, `DELETE ${set}`, `DELETE ${APPS}/root`]);
  });
});

describe("trouble", () => {
  test("a timeout lists each object and its finalizer, strips none, and a second run resumes", async () => {
    const names = Array.from({ length: 25 }, (_, index) => `shop/web-${index}`);
    await program.create(...names.map((name) => service(name)));
    await provisioned(25);
    const release = cloud.hold();
    const output = await program.teardown({}, SHORT).fails().finally(release);
    for (const name of names) expect(output).toContain(`Service ${name}, held by ${CLEANUP}`);
    expect(program.writes.filter((write) => !write.startsWith("DELETE"))).toEqual([]);
    await program.teardown().passes();
    expect(cloud.orphans()).toEqual([]);
  });

  test("it gets through 429s, 5xx and dropped connections", async () => {
    await program.create(ingress("shop/web"), claim("shop/data"), deployment("shop/web", "data"));
    await program.create(...Array.from({ length: 20 }, (_, index) => service(`shop/web-${index}`)));
    await provisioned(22);
    program.kube.door.faults = { seed: 1, tooManyRequests: 0.05, serverError: 0.15, dropped: 0.1 };
    await program.teardown({ deleteVolumeClaims: true, rules: ARGO }).passes();
    expect(cloud.orphans()).toEqual([]);
    expect(program.kube.door.requests.map(({ status }) => status)).toEqual(expect.arrayContaining([429, "drop"]));
  });

  test("a failed discovery is not taken for a kind that is not installed", async () => {
    program.kube.door.intercept = ({ path }) => (path.startsWith("/apis/gateway.networking") ? 503 : undefined);
    expect(await program.teardown({}, SHORT).fails()).toMatch(/gateway\.networking\.k8s\.io answered 503/);
  });

  test("a later object of the same name is judged afresh", async () => {
    await program.create(service("shop/web"));
    await provisioned(1);
    program.kube.door.intercept = async ({ method }) => {
      if (method !== "DELETE") return;
      await api.delete(`${SERVICES}/web`);
      await api.waitFor(`${SERVICES}/web`, (found) => !found);
      await api.create(service("shop/web", {}, "ClusterIP"));
    };
    await program.teardown().passes();
    expect(await program.standing(SERVICES)).toEqual(["web"]);
  });

  test("what keeps coming back is reported with its owner", async () => {
    const owner = await program.create(widget("shop/mesh"));
    await program.create(service("shop/web", ownedBy(owner)));
    program.kube.door.intercept = async ({ path }) => {
      if (path.startsWith("/api/v1/services") && !(await api.get(`${SERVICES}/web`)))
        await api.create(service("shop/web", ownedBy(owner)));
    };
    expect(await program.teardown().fails()).toMatch(
      /keeps bringing back.*\n- Service shop\/web, owned by Widget mesh/,
    );
  });

  test("a denial is reported at once, after the rest has gone", async () => {
    const { url, caBundle } = await Webhook.start(program.kube, {
      review: ({ name }) => (name === "locked" ? "it is locked" : undefined),
    });
    const rules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["DELETE"], resources: ["services"] }];
    const webhooks = [
      {
        name: "lock.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { url, caBundle },
        rules,
      },
    ];
    await api.create(service("shop/locked"));
    await program.create(
      service("shop/web"),
      object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "lock", { webhooks }),
    );
    const denied = () => api.delete(`${SERVICES}/locked`, { dryRun: ["All"] }).then(() => false, Boolean);
    await waitFor("the policy", denied);
    await provisioned(2);

    expect(await program.teardown().fails()).toMatch(
      /refuses to let the drain remove:\n- Service shop\/locked.*it is locked/,
    );

    expect(cloud.orphans()).toEqual(["Service shop/locked"]);
    await api.delete("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/lock");
    await waitFor("the end of the policy", async () => !(await denied()));
    await api.delete(`${SERVICES}/locked`);
  });

  test("it reads past the first page of a list", async () => {
    const names = Array.from({ length: 520 }, (_, index) => `other/w-${index}`);
    await Promise.all(names.map((name) => api.create(widget(name))));
    await program.teardown({ rules: [{ step: "gitops", apiGroup: "example.com", kind: "Widget" }] }).passes();
    expect(program.kube.door.requests.some(({ path }) => path.includes("continue="))).toBe(true);
    expect(program.writes).toHaveLength(520);
    expect(await api.list("/apis/example.com/v1/widgets")).toEqual([]);
  });
});

describe("guards", () => {
  const finalizes = [{ apiGroup: "example.com", kind: "Widget", finalizers: ["test.example.com/"] }];
  const guard = (fields = {}, env = {}) =>
    program.start("guard", { controller: "app/widgets", finalizes, ...fields }, env);
  const removal = (declared: object) =>
    program.start(
      "removal-guard",
      { controller: "app/widgets", finalizes },
      { KUBE_LIFECYCLE_DECLARED: JSON.stringify(declared) },
    );

  test("a guard waits for holders, and deletes none that no rule names", async () => {
    await program.create(widget("shop/held", HELD), widget("shop/free"));
    const run = guard({ drain: drainOf() });
    await run.says(/Waiting for the finalizers of app\/widgets: Widget shop\/held/);
    await program.release(`${WIDGETS}/held`);
    await run.passes();
    expect(program.writes).toEqual([]);
  });

  test("a guard drains first, in case no teardown was ever created", async () => {
    await program.create(service("shop/web"));
    await provisioned(1);
    await guard({ drain: drainOf() }).passes();
    expect(cloud.orphans()).toEqual([]);
  });

  test("another tenant's object holds a guard back, and one in an excluded namespace of our own cluster does not", async () => {
    await program.create(widget("other/held", HELD));
    const output = await guard({ ...SHORT, drain: drainOf({ scope: { namespaces: ["shop"] } }) }).fails();
    expect(output).toContain("Widget other/held, held by test.example.com/held (not being deleted)");
    expect(output).toContain("KUBE_LIFECYCLE_SKIP_TEARDOWN=app/widgets");
    await guard({}, { KUBE_LIFECYCLE_SKIP_TEARDOWN: "app/widgets" }).passes();
    expect(await guard({ drain: drainOf({ excludeNamespaces: ["other"] }) }).passes()).toContain("Left on purpose");
  });

  test("a storage driver's guard waits for a released volume, and not for one that is meant to remain", async () => {
    await program.create(claim("shop/stays"), claim("shop/goes"));
    const [stays, goes] = [await bound("stays"), await bound("goes")];
    const release = cloud.hold();
    await api.delete(`${CLAIMS}/goes`);
    const run = guard({
      finalizes: [{ apiGroup: "", kind: "PersistentVolume", finalizers: ["external-provisioner."] }],
    });
    await run.says(new RegExp(`Waiting for .*: PersistentVolume ${goes.spec.volumeName} `)).finally(release);
    expect(await run.passes()).toMatch(new RegExp(`Left on purpose.*${stays.spec.volumeName}`));
    expect(cloud.orphans()).toEqual(["Volume shop/stays"]);
  });

  test("the removal guard stops and lists holders, except on a destroy or a rename", async () => {
    await program.create(widget("shop/held", HELD));
    await removal({ controllers: ["app/widgets"], finalizers: [] }).passes();
    expect(program.kube.door.requests).toEqual([]);
    await removal({ controllers: ["app/renamed"], finalizers: ["test.example.com/"] }).passes();
    const output = await removal({ controllers: ["app/dns"], finalizers: ["dns.example.com/"] }).fails();
    expect(output).toMatch(/was removed from the code.*\n- Widget shop\/held, held by test.example.com\/held/);
    expect(program.writes).toEqual([]);
  });

  test("the removal guard waits for holders that are being deleted", async () => {
    await program.create(widget("shop/held", HELD));
    await api.delete(`${WIDGETS}/held`);
    const run = removal({ controllers: [], finalizers: [] });
    await run.says(/Waiting for the finalizers/);
    await program.release(`${WIDGETS}/held`);
    await run.passes();
  });
});

// A destroy runs today's program on what an earlier release left in state. Add a file for each release; never edit one.
describe.each(readdirSync(INPUTS))("the inputs in %s", (file) => {
  const inputs = JSON.parse(readFileSync(join(INPUTS, file), "utf8"));
  const run = (command: string, env = {}) => {
    const { connection, marker, ...rest } = inputs[command];
    const { host, caCertificate, adminToken } = program.kube;
    const here = {
      host,
      caCertificate: btoa(caCertificate),
      token: { file: program.kube.writeFile("token", adminToken) },
    };
    const fields = { connection: { ...connection, ...here }, marker: { ...marker, name: "marker", uid: program.uid } };
    return program.start(command, { ...rest, ...fields }, env);
  };

  test.each(["teardown", "guard"])("still make %s drain their scope", async (command) => {
    await program.create(application("web"), service("shop/web"), claim("shop/data"), claim("other/data"));
    await provisioned(3);
    await bound("data");
    await run(command).passes();
    expect([await api.list(APPS), cloud.orphans()]).toEqual([[], ["Volume other/data"]]);
  });

  test("still make removal-guard stop", async () => {
    await program.create(service("shop/web"));
    await provisioned(1);
    expect(await run("removal-guard", { KUBE_LIFECYCLE_DECLARED: "{}" }).fails()).toContain(
      "Service shop/web, held by",
    );
  });
});

describe("delete hooks", () => {
  const releases = [
    { namespace: "shop", name: "backup" },
    { namespace: "shop", name: "never-installed" },
  ];
  const check = () => program.teardown(null, { stage: "workloads", releases });
  const template = (labels: object, taints: object[] = []) => ({
    spec: { template: { metadata: { labels }, spec: { taints } } },
  });

  beforeAll(async () => {
    const project = await Project.create();
    const args = ["install", "backup", charts.hook, "-n", "shop", "--set", "nodeSelector.disk=ssd"];
    await project.run("helm", [...args, "--kubeconfig", program.kube.writeKubeconfig()]).finally(() => project.stop());
  });

  test("one that no node can take fails with each node's objection, until a node fits", async () => {
    await kubelet.addNode("node-2", {
      labels: { disk: "ssd" },
      taints: [{ key: "gpu", value: "yes", effect: "NoSchedule" }],
    });
    const output = await check().fails();
    expect(output).toContain(
      "No Ready node can take the pre-delete hook Job backup-pre-delete of the release shop/backup",
    );
    expect(output).toContain("node node-1 lacks the label disk=ssd; node node-2 has the taint gpu=yes:NoSchedule");
    await api.patch("/api/v1/nodes/node-2", { spec: { taints: null } });
    await check().passes();
    await kubelet.removeNode("node-2");
  });

  test("a Karpenter pool counts if its nodes would fit", async () => {
    await program.create(
      pool("tainted", template({ disk: "ssd" }, [{ key: "gpu", effect: "NoSchedule" }])),
      pool("plain", template({})),
    );
    expect(await check().fails()).toContain(
      "NodePool plain lacks the label disk=ssd; NodePool tainted has the taint gpu",
    );
    await program.create(pool("fits", template({ disk: "ssd" })));
    await check().passes();
  });

  test("with the cluster autoscaler, whose groups are not known, it only warns", async () => {
    await program.create(object("v1", "ConfigMap", "kube-system/cluster-autoscaler-status"));
    expect(await check().passes()).toMatch(
      /No Ready node can take.*\nGoing on, as the cluster autoscaler may launch one/,
    );
  });
});
