import { Authority, crd, GenericOperators, KubeCluster, Kubelet, waitFor } from "../sandbox";

const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";
const API_SERVICE = "/apis/apiregistration.k8s.io/v1/apiservices/v1.metrics.example.com";
const HOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const service = (name) => ({ namespace: "default", name });
const base64 = (text) => Buffer.from(text).toString("base64");
const widget = (name) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name } });
const available = (status) => (object) => object.status.conditions?.[0].status === status;
const succeeds = (what, action) => waitFor(what, () => action().catch(() => false));
let kube, kubelet, operators;

/** A release with a Deployment, a Service and these permissions. */
async function install(name, rules) {
  const annotations = { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": "default" };
  const [metadata, labels, apiGroup] = [{ name, annotations }, { app: name }, "rbac.authorization.k8s.io"];
  const pod = { serviceAccountName: name, containers: [{ name, image: "sandbox.invalid/operator" }] };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } };
  const binding = {
    roleRef: { apiGroup, kind: "ClusterRole", name },
    subjects: [{ kind: "ServiceAccount", ...service(name) }],
  };
  for (const object of [
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    { apiVersion: `${apiGroup}/v1`, kind: "ClusterRole", metadata, rules },
    { apiVersion: `${apiGroup}/v1`, kind: "ClusterRoleBinding", metadata, ...binding },
    { apiVersion: "v1", kind: "Service", metadata, spec: { selector: labels, ports: [{ port: 443 }] } },
    { apiVersion: "apps/v1", kind: "Deployment", metadata, spec },
  ]) {
    await kube.api.apply(object);
  }
}

function addWebhook(name, resources, caBundle?) {
  const rules = [{ apiGroups: ["example.com"], apiVersions: ["*"], operations: ["CREATE"], resources }];
  const hook = { name: "check.example.com", admissionReviewVersions: ["v1"], sideEffects: "None", rules };
  return kube.api.create({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name },
    webhooks: [{ ...hook, clientConfig: { service: service(name), caBundle } }],
  });
}

beforeAll(async () => {
  kube = await KubeCluster.start();
  kubelet = await Kubelet.start(kube);
  await kubelet.addNode("one");
  operators = await GenericOperators.start(kube, { registers: { late: [crd("example.com/v1", "Gadget")] } });
});

afterAll(() => kube?.stop());

test("it serves a chart's webhooks and API, and finalizes its kinds, only while its pod runs", async () => {
  const definition = crd("example.com/v1", "Widget");
  definition.spec.versions.push({ ...definition.spec.versions[0], name: "v2", storage: false });
  const webhook = { conversionReviewVersions: ["v1"], clientConfig: { service: service("widgets") } };
  definition.spec.conversion = { strategy: "Webhook", webhook };
  await addWebhook("widgets", ["widgets"]);
  await kube.api.create(definition);
  await kube.api.create({
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: "v1.metrics.example.com" },
    spec: {
      group: "metrics.example.com",
      version: "v1",
      service: service("widgets"),
      groupPriorityMinimum: 1,
      versionPriority: 1,
    },
  });
  // Like a GitOps controller, it may change anything, and is not the operator for that.
  await install("admin", [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }]);
  const rules = [{ apiGroups: ["example.com"], resources: ["widgets"], verbs: ["update"] }];
  const release = kubelet.hold({ labels: { app: "widgets" } });
  await install("widgets", rules);
  await kube.timeline.waitFor("pod unready default/widgets-*");
  await expect(kube.api.create(widget("one"))).rejects.toThrow("failed calling webhook");
  await kube.api.waitFor(API_SERVICE, available("False"));

  release();
  await succeeds("the webhook", () => kube.api.create(widget("one")));
  await kube.timeline.waitFor("provisioned Widget default/one");
  const converted = await succeeds("conversion", () => kube.api.get(`${WIDGETS.replace("v1", "v2")}/one`));
  expect(converted).toMatchObject({ apiVersion: "example.com/v2", metadata: { finalizers: ["example.com/stand-in"] } });
  await kube.api.waitFor(API_SERVICE, available("True"));
  await succeeds("the API", () => kube.api.get("/apis/metrics.example.com/v1/samples"));

  await kube.api.delete(`${DEPLOYMENTS}/widgets`);
  await kube.timeline.waitFor("pod removed default/widgets-*");
  await kube.api.delete(`${WIDGETS}/one`);
  await kube.api.waitFor(API_SERVICE, available("False"));
  await expect(kube.api.create(widget("two"))).rejects.toThrow("failed calling webhook");
  expect(operators.runs("widgets.example.com")).toBe(false);
  expect(operators.orphans()).toEqual(["Widget default/one"]);

  await install("widgets", rules);
  await kube.api.waitFor(`${WIDGETS}/one`, (object) => !object);
  kube.timeline.assertBefore("pod removed default/widgets-*", "finalized Widget default/one");
  expect(operators.orphans()).toEqual([]);
});

test("it registers CRDs once its pod runs, and serves the certificate that its chart made", async () => {
  const authority = new Authority("chart");
  const { certificate, key } = authority.serverCertificate(["late.default.svc"]);
  const data = { "tls.crt": base64(certificate), "tls.key": base64(key) };
  await kube.api.create({ apiVersion: "v1", kind: "Secret", metadata: { name: "tls" }, data });
  await addWebhook("late", ["gadgets"], base64(authority.certificate));
  expect(operators.operated("late")).toEqual([]);

  await install("late", []);
  await succeeds("the webhook", () => kube.api.create({ ...widget("one"), kind: "Gadget" }));
  await kube.timeline.waitFor("provisioned Gadget default/one");
  expect(operators.operated("late").map(({ metadata }) => metadata.name)).toEqual(["gadgets.example.com"]);
  expect((await kube.api.get(`${HOOKS}/late`)).webhooks[0].clientConfig.caBundle).toBe(base64(authority.certificate));
});
