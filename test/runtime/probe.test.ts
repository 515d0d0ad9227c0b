import { gzipSync } from "node:zlib";
import {
  authority,
  base64,
  Call,
  failsEarly,
  inTurn,
  mockApi,
  node,
  ONE_NODE,
  passes,
  Status,
  timesOut,
} from "./mock-api";

const resources = (...kinds: string[]) => ({
  resources: kinds.map((kind) => ({ kind, name: `${kind.toLowerCase()}s`, namespaced: true })),
});
const conditions = (type: string, status: string, more: object = {}) => ({ conditions: [{ type, status, ...more }] });
const callsTo = (api: { calls: Call[] }, path: string) => api.calls.filter((call) => call.path === path);
const DEPLOYMENT = "/apis/apps/v1/namespaces/shop/deployments/web";
const CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com";
const workload = (status: object, spec: object = {}) => ({
  metadata: { name: "web", namespace: "shop", generation: 2 },
  spec: { replicas: 2, selector: { matchLabels: { app: "web" } }, ...spec },
  status: { observedGeneration: 2, ...status },
});
const rolledOut = { replicas: 2, updatedReplicas: 2, availableReplicas: 2 };

test("access names the permissions that are missing, and the caller", async () => {
  const api = await mockApi({
    "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews": ({ body }) => ({
      status: { allowed: body.spec.resourceAttributes.verb === "get", reason: "the namespace is managed" },
    }),
    "/apis/authentication.k8s.io/v1/selfsubjectreviews": {
      status: { userInfo: { username: "ci", groups: ["viewers"] } },
    },
  });
  const checks = [{ type: "access", namespace: "ops" }];
  expect(await timesOut(api.connection, { checks })).toMatch(
    /create, patch, delete ConfigMaps in ops \(the namespace is managed\)[^]*caller as "ci"[^]*markerNamespace/,
  );
  api.routes["/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"] = { status: { allowed: true } };
  expect(await failsEarly(api.connection, { checks })).toContain("The namespace ops does not exist");
  api.routes["/api/v1/namespaces/ops"] = {};
  await passes(api.connection, { checks });
});

test("nodes counts those of the group that are Ready, and says why the others are not", async () => {
  const leaving = { ...node("c"), metadata: { name: "c", deletionTimestamp: "now" } };
  const api = await mockApi({
    "/api/v1/nodes": { items: [node("a"), node("b", "False", { message: "cni plugin not initialized" }), leaving] },
  });
  const output = await timesOut(api.connection, { checks: [{ ...ONE_NODE, labels: { pool: "x" }, minimum: 2 }] });
  expect(output).toMatch(
    /Ready nodes in general: 1 of 2[^]*Node b is NotReady: cni plugin not initialized[^]*`plugins` stage/,
  );
  expect(api.calls[0].query.labelSelector).toBe("pool=x");
});

test("a check that passed early must still hold at the end", async () => {
  const [up, down] = [{ items: [node("a")] }, { items: [] }];
  const api = await mockApi({
    "/api/v1/nodes": inTurn(up, down, up),
    [DEPLOYMENT]: inTurn(workload({}), workload(rolledOut)),
  });
  await passes(api.connection, {
    checks: [ONE_NODE, { type: "rollout", kind: "Deployment", namespace: "shop", name: "web" }],
  });
  expect(callsTo(api, "/api/v1/nodes")).toHaveLength(3);
});

describe("rollout", () => {
  const daemons = { desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2 };
  const partitioned = { updateStrategy: { rollingUpdate: { partition: 1 } } };
  test.each([
    [
      "Deployment",
      [
        workload({ ...rolledOut, observedGeneration: 1 }),
        workload({ ...rolledOut, replicas: 3 }),
        workload({ ...rolledOut, availableReplicas: 1 }),
        workload(rolledOut),
      ],
    ],
    [
      "DaemonSet",
      [
        workload({ ...daemons, updatedNumberScheduled: 1 }),
        workload({ ...daemons, numberAvailable: 1 }),
        workload(daemons),
      ],
    ],
    [
      "StatefulSet",
      [
        workload({ readyReplicas: 1, updatedReplicas: 2 }),
        workload({ readyReplicas: 2, updatedReplicas: 1 }),
        workload({ readyReplicas: 2, updatedReplicas: 1 }, partitioned),
      ],
    ],
  ])("of a %s passes only in its last state", async (kind, states) => {
    const api = await mockApi({ [`/apis/apps/v1/namespaces/shop/${kind.toLowerCase()}s/web`]: inTurn(...states) });
    await passes(api.connection, { checks: [{ type: "rollout", kind, namespace: "shop", name: "web" }] });
    expect(api.calls).toHaveLength(states.length);
  });

  test("says why its pods are not ready", async () => {
    const waiting = { name: "app", state: { waiting: { reason: "ImagePullBackOff" } } };
    const pods = [
      { metadata: { name: "p1" }, status: conditions("PodScheduled", "False", { message: "2 Insufficient cpu" }) },
      { metadata: { name: "p2" }, spec: { nodeName: "a" }, status: { containerStatuses: [waiting] } },
    ];
    const api = await mockApi({ [DEPLOYMENT]: workload({}), "/api/v1/namespaces/shop/pods": { items: pods } });
    const output = await timesOut(api.connection, {
      checks: [{ type: "rollout", kind: "deployment", namespace: "shop", name: "web" }],
    });
    expect(output).toMatch(
      /p1 cannot be scheduled: 2 Insufficient cpu\s+Pod p2 has the container app not ready: ImagePullBackOff/,
    );
  });
});

test("a CRD must be established and in discovery", async () => {
  const spec = { group: "example.com", names: { kind: "Widget" }, versions: [{ name: "v1", served: true }] };
  const crd = (status: string) => ({ metadata: {}, spec, status: conditions("Established", status) });
  const api = await mockApi({
    [CRD]: inTurn(crd("False"), crd("True")),
    "/apis/example.com/v1": inTurn(resources(), resources("Widget")),
  });
  await passes(api.connection, { checks: [{ type: "crd", name: "widgets.example.com" }] });
  expect(callsTo(api, CRD)).toHaveLength(3);
});

test("a condition must have its status, for the latest generation, on a kind that may come late", async () => {
  const widget = (status: string, observedGeneration: number) => ({
    metadata: { generation: 2 },
    status: conditions("Ready", status, { observedGeneration }),
  });
  const path = "/apis/example.com/v1/namespaces/default/widgets/w";
  const api = await mockApi({
    "/apis/example.com/v1": inTurn(resources(), resources("Widget")),
    [path]: inTurn(widget("False", 2), widget("True", 1), widget("True", 2)),
  });
  await passes(api.connection, {
    checks: [
      { type: "object", apiVersion: "example.com/v1", kind: "Widget", namespace: null, name: "w", condition: "Ready" },
    ],
  });
  expect(callsTo(api, path)).toHaveLength(3);
});

test.each([
  [{ type: "rollout", kind: "CronJob", namespace: "a", name: "b" }, "A CronJob has no rollout"],
  [{ type: "crd", name: "Certificate" }, "<plural>.<group>"],
  [{ type: "object", apiVersion: "batch/v1", kind: "jobs", name: "b" }, 'Write "Job"'],
  [{ type: "object", apiVersion: "batch/v1beta1", kind: "Job", name: "b" }, "Use the apiVersion batch/v1."],
  [
    { type: "object", apiVersion: "batch/v1", kind: "Job", name: "b", condition: "Complete" },
    "has failed: BackoffLimitExceeded",
  ],
])("%j cannot be mended by waiting", async (check, message) => {
  const api = await mockApi({
    "/apis/batch": { versions: [{ groupVersion: "batch/v1" }] },
    "/apis/batch/v1": resources("Job"),
    "/apis/batch/v1/namespaces/default/jobs/b": {
      metadata: {},
      status: conditions("Failed", "True", { reason: "BackoffLimitExceeded" }),
    },
  });
  expect(await failsEarly(api.connection, { checks: [check] })).toContain(message);
});

describe("webhook", () => {
  const WIDGETS = "/apis/example.com/v1/namespaces/shop/widgets";
  const SLICES = "/apis/discovery.k8s.io/v1/namespaces/sys/endpointslices";
  const checks = [{ type: "webhook", name: "policy" }];
  const silent = (name: string) =>
    new Status(500, `Internal error occurred: failed calling webhook "${name}": connection refused`);
  const slices = (ready: boolean) => ({ items: [{ endpoints: [{ conditions: { ready } }] }] });

  function cluster(dryRun: object, fields: object = {}) {
    const spec = {
      type: "object",
      required: ["size", "mode"],
      properties: { size: { type: "integer", minimum: 3 }, mode: { enum: ["fast"] } },
    };
    const webhook = {
      name: "ours.example.com",
      clientConfig: { service: { namespace: "sys", name: "hook" }, caBundle: base64(authority.certificate) },
      rules: [{ apiGroups: ["example.com"], apiVersions: ["*"], resources: ["*"], operations: ["CREATE"] }],
      namespaceSelector: { matchExpressions: [{ key: "policy", operator: "Exists" }] },
      objectSelector: { matchLabels: { checked: "yes" } },
      ...fields,
    };
    return mockApi({
      "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/policy": { webhooks: [webhook] },
      "/api/v1/namespaces/sys/services/hook": { spec: {} },
      "/api/v1/namespaces": ({ query }) => ({
        items: query.labelSelector === "policy" ? [{ metadata: { name: "shop" } }] : [],
      }),
      "/apis/example.com": { versions: [{ groupVersion: "example.com/v1" }] },
      "/apis/example.com/v1": resources("Widget"),
      [CRD]: {
        spec: { versions: [{ name: "v1", schema: { openAPIV3Schema: { type: "object", properties: { spec } } } }] },
      },
      [SLICES]: slices(true),
      [WIDGETS]: dryRun,
    });
  }

  test("a ready endpoint is not enough: a derived object must get through, and only as a dry run", async () => {
    const api = await cluster(inTurn(silent("ours.example.com"), {}));
    expect(await passes(api.connection, { checks })).toContain("the API server gets no answer: connection refused");
    const writes = api.calls.filter(({ method }) => method !== "GET");
    const body = { kind: "Widget", metadata: { labels: { checked: "yes" } }, spec: { size: 3, mode: "fast" } };
    expect(writes).toMatchObject(Array(2).fill({ path: WIDGETS, query: { dryRun: "All" }, body }));
  });

  test("a given object is used, and a denial is an answer", async () => {
    const api = await cluster(new Status(400, 'admission webhook "ours.example.com" denied the request: no'));
    const dryRun = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "given", namespace: "shop" } };
    expect(await passes(api.connection, { checks: [{ ...checks[0], dryRun }] })).not.toContain("No dry run");
    expect(callsTo(api, WIDGETS).map(({ body }) => body)).toEqual([dryRun]);
  });

  test.each([
    ["it may be ignored", {}, { failurePolicy: "Ignore" }],
    ["the caller may not create the object", new Status(403), {}],
    ["another webhook is down", silent("theirs.example.com"), {}],
  ])("falls back on endpoints, and says so, when %s", async (_, dryRun, fields) => {
    const api = await cluster(dryRun, fields);
    api.routes[SLICES] = inTurn(slices(false), slices(true));
    expect(await passes(api.connection, { checks })).toMatch(/has no ready endpoint[^]*No dry run can show/);
  });

  test("waits for its CA bundle", async () => {
    const api = await cluster({}, { clientConfig: { service: { namespace: "sys", name: "hook" }, caBundle: "Cg==" } });
    expect(await timesOut(api.connection, { checks })).toContain("no CA bundle yet");
  });
});

describe("release", () => {
  const check = { type: "release", namespace: "shop", name: "app", ready: true };
  function release(status: string) {
    const manifest = [
      ["apps/v1", "Deployment", "web"],
      ["apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com"],
      ["admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "policy"],
      ["apps.kruise.io/v1", "StatefulSet", "foreign"],
    ].map(([apiVersion, kind, name]) => `---\napiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n`);
    const record = JSON.stringify({ info: { status, description: "hook failed" }, manifest: manifest.join("") });
    return mockApi({
      "/api/v1/namespaces/shop/secrets": { items: [{ metadata: { name: "v1" } }] },
      "/api/v1/namespaces/shop/secrets/v1": { data: { release: base64(gzipSync(record).toString("base64")) } },
    });
  }

  test("waits for what its manifest holds only when asked to", async () => {
    const api = await release("deployed");
    await passes(api.connection, { checks: [{ ...check, ready: false }] });
    expect((await timesOut(api.connection, { checks: [check] })).match(/^- [^:]*/gm)).toEqual([
      "- Deployment shop/web",
      "- the CRD widgets.example.com",
      "- the webhook configuration policy",
    ]);
  });

  test("waits while it is pending, and stops if it has failed", async () => {
    expect(await timesOut((await release("pending-upgrade")).connection, { checks: [check] })).toContain(
      "it is pending-upgrade",
    );
    expect(await failsEarly((await release("failed")).connection, { checks: [check] })).toContain(
      "has failed: hook failed",
    );
  });
});
