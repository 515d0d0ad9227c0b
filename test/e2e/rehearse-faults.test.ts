// Apps without the library, each with a true fault. They run at once, as they mostly wait for what never comes.
import { join } from "node:path";
import { once } from "es-toolkit";
import { crd } from "../sandbox";
import { BALANCER, UserProject } from "./rehearse/user";

const chart = (name: string, ...objects: object[]) => ({
  [`${name}/Chart.yaml`]: JSON.stringify({ apiVersion: "v2", name, version: "0.1.0" }),
  [`${name}/templates/all.yaml`]: objects.map((object) => JSON.stringify(object)).join("\n---\n"),
});
const rbac = "rbac.authorization.k8s.io";
const deployment = (name: string, spec: object, container: object = {}) => ({
  ...{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name } },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { ...spec, containers: [{ name, image: "nginx", ...container }] },
    },
  },
});
const files = {
  ...chart("widgets", { apiVersion: "sandbox.example.com/v1", kind: "Widget", metadata: { name: "one" } }),
  ...chart(
    "definition",
    crd("sandbox.example.com/v1", "Widget"),
    {
      ...{ apiVersion: `${rbac}/v1`, kind: "ClusterRole", metadata: { name: "widgets" } },
      rules: [{ apiGroups: ["sandbox.example.com"], resources: ["widgets", "widgets/status"], verbs: ["*"] }],
    },
    {
      ...{ apiVersion: `${rbac}/v1`, kind: "ClusterRoleBinding", metadata: { name: "widgets" } },
      roleRef: { apiGroup: rbac, kind: "ClusterRole", name: "widgets" },
      subjects: [{ kind: "ServiceAccount", namespace: "default", name: "operator" }],
    },
  ),
  ...chart("unaccounted", deployment("web", { serviceAccountName: "web" })),
  ...chart(
    "unstartable",
    deployment("secretive", {}, { envFrom: [{ secretRef: { name: "absent" } }] }),
    deployment("greedy", {}, { resources: { requests: { cpu: "100000" } } }),
  ),
  "balancer.yaml": JSON.stringify(BALANCER),
};

/** The failures by construct, each cause on one line. */
async function failuresOf(app: string, ...args: string[]) {
  const project = new UserProject(files);
  const charts = ["widgets", "definition", "unaccounted", "unstartable"].map((one) => [one, join(project.dir, one)]);
  await project.synth(app, Object.fromEntries(charts));
  const { failures } = await project.rehearse(["--timeout=90", ...args]);
  return Object.fromEntries(failures.map((one) => [one.construct, { ...one, cause: one.cause.replace(/\s+/g, " ") }]));
}

const failure = (phase: string, cause: RegExp, remedy: RegExp) => ({
  phase,
  cause: expect.stringMatching(cause),
  remedy: expect.stringMatching(remedy),
});

const failuresOfDeploy = once(() => failuresOf("faults of a deploy"));

test.concurrent("an object before its CRD or its namespace gets its remedy", async () => {
  expect(await failuresOfDeploy()).toMatchObject({
    "bare/widget": failure("deploy", /no matches for kind "Widget"/, /chart that brings the CRD/),
    "bare/settings": failure("deploy", /namespaces "shop" not found/, /depend on the namespace/),
  });
});

test.concurrent("a pod does not start without its ServiceAccount or Secret, or with too much CPU", async () => {
  const { "bare/shop": shop, "bare/pods": pods } = await failuresOfDeploy();
  expect(shop.cause).toMatch(/serviceaccount "web" not found/);
  const { cause } = pods;
  expect(cause).toMatch(/pod pods\/secretive-\S+ cannot start: secret "absent" not found/);
  expect(cause).toMatch(/pod pods\/greedy-\S+ could not be scheduled: [^.]*Insufficient cpu/);
});

test.concurrent("an operator that is destroyed before its object fails the destroy", async () => {
  expect(await failuresOf("operator destroyed before its object")).toMatchObject({
    "bare/widget": failure("destroy", /Widget default\/one is held by/, /depend on the controller/),
  });
});

test.concurrent("so does a cluster that is destroyed before its load balancer", async () => {
  expect(await failuresOf("cluster destroyed before its load balancer", "--objects=balancer.yaml")).toMatchObject({
    "bare/subnet-a": failure("destroy", /load balancer of Service shop\/planted/, /Delete load balancers/),
  });
});
