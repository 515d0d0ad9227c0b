import { DataResource, TerraformVariable } from "cdktf";
import { charts } from "../sandbox";
import { type Code, useSite, writeChart } from "./edits/site";
import { useStories } from "./edits/stories";
import { claim, configMap, deployment, deploymentWith, job, object, service, statefulSet } from "./teardown/objects";

const site = useSite();
const story = useStories(site);

// Each story's second deploy times out. They wait side by side, and long enough for the library to look on.
const SOON = { timeoutSeconds: 30 };
const NOWHERE = { nodeSelector: { no: "where" } };

story("a sensitive token that the API server rejects is not quoted, even in a new namespace", async (app) => {
  const chart = writeChart(app, "label", [configMap("hushed/label", {}, { labels: { key: "{{ .Values.key }}" } })]);
  const edit = (key: string) => (code: Code) => {
    const { stringValue } = new TerraformVariable(code.stack, "key", { sensitive: true, default: key });
    code.chart("label", chart, { namespace: "hushed", createNamespace: true, values: { key: stringValue } });
  };
  await app.deploy(() => {});

  const { text } = await app.failToDeploy(edit("not a valid secret"));
  await app.deploy(edit("valid"));

  expect(text).toContain("The API server rejects ConfigMap label: metadata.labels: Invalid value");
  expect(text).not.toContain("valid secret");
});

story("a failure names the one of two Deployments that cannot be scheduled", async (app) => {
  const fine = deployment("default/fine");
  await app.deploy((code) => code.manifest("two", [fine], { name: "two" }));

  const { text } = await app.failToDeploy((code) =>
    code.manifest("two", [fine, deploymentWith("default/stuck", {}, NOWHERE)], { name: "two", ...SOON }),
  );

  const [, explanation = text] =
    /^.*default\/two failed, while it waited for:(.*?)(The release|Fix that)/.exec(text) ?? [];
  expect(explanation).toMatch(/^ - Deployment default\/stuck.*node affinity\/selector/);
  expect(explanation).not.toContain("default/fine");
});

story("with waitForJobs, an app does not come before its Job has completed", async (app) => {
  const edit = (props: object) => (code: Code) => {
    const first = code.manifest("first", [job("first")], { waitForJobs: true, ...props });
    code.manifest("then", [configMap("then")], { dependsOn: [first.resource] });
  };
  await app.deploy(() => {});
  const release = site().kubelet.hold((pod) => pod.metadata.labels?.["job-name"] === "first");

  const { text } = await app.failToDeploy(edit(SOON)).finally(release);
  await site().expectGone(configMap("then"));
  expect(text).toContain("Job default/first: it has not completed");
  await app.deploy(edit({}));

  expect((await site().live(job("first"))).status.succeeded).toBe(1);
});

story("an upgrade that drops what has to stay, and never gets ready, is rolled back", async (app) => {
  const kept = [
    claim("undone"),
    object("v1", "Secret", "undone"),
    statefulSet("default/undone-db", { data: undefined }),
  ];
  const edit =
    (objects, props = {}) =>
    (code: Code) =>
      code.chart("undone", writeChart(app, "undone", objects), props);
  const web = deployment("default/undone");
  await app.deploy(edit([...kept, web]));
  const unchanged = await site().watch(...kept);

  const { text } = await app.failToDeploy(edit([deploymentWith("default/undone", {}, NOWHERE)], SOON));

  expect(text).toMatch(/release undone failed, and has been rolled back/);
  expect((await site().live(web)).spec.template.spec.nodeSelector).toBeUndefined();
  expect((await app.deploy(edit([web]))).text).toContain("kubectl delete persistentvolumeclaims undone");
  await unchanged();
});

story("a retry and an adoption take over what a server-side apply would refuse", async (app) => {
  const env = ["1", "2"].map((value) => ({ name: "TWICE", value }));
  const sloppy = [deploymentWith("default/repeats", { env }), deploymentWith("default/misplaced", { replicas: 1 })];
  const [chart, theirs] = [writeChart(app, "sloppy", sloppy), deployment("default/recreated")];
  await app.deploy(() => {});
  const release = site().kubelet.hold({ labels: { app: "repeats" } });
  const { text } = await app.failToDeploy((code) => code.chart("sloppy", chart, SOON)).finally(release);
  expect(text).toContain("with helm_release.sloppy_");
  await site().plant(theirs);
  const unchanged = await site().watch(...sloppy, theirs);

  await app.deploy((code) => {
    code.chart("sloppy", chart);
    const recreated = { ...theirs, spec: { ...theirs.spec, strategy: { type: "Recreate" } } };
    code.manifest("adopted", [recreated], { adopt: true });
  });

  await unchanged();
  expect((await site().live(theirs)).spec.strategy).toEqual({ type: "Recreate" });
});

story("a first install that the API server refused is retried with a plain deploy", async (app) => {
  const edit = (type: string) => (code: Code) =>
    code.chart("refused", charts.app, { wait: false, values: { service: { type } } });
  await app.last();

  expect((await app.failToDeploy(edit("Invalid"))).text).toContain('Unsupported value: "Invalid"');
  await app.deploy(edit("ClusterIP"));

  expect(await site().live(service("refused"))).toBeDefined();
  await app.destroy();
  expect(await site().kube.api.list("/api/v1/secrets?labelSelector=owner%3Dhelm")).toEqual([]);
});

story("a secret is in no output: not from the notes, a failed upgrade, or a list that repeats a name", async (app) => {
  const secrets = { one: "first-secret-value", two: "second-secret-value" };
  const password = { name: "PASSWORD", value: "{{ .Values.one }}" };
  const edit = (keys: string[], env: object[], isStuck?: boolean) => (code: Code) => {
    const web = deploymentWith("default/quiet", { env }, isStuck ? NOWHERE : {});
    const chart = writeChart(app, "quiet", [web], { "templates/NOTES.txt": "The password is {{ .Values.one }}." });
    const values = keys.map((key) => [key, code.lib.SecretValue.fromFile(app.project.writeFile(key, secrets[key]))]);
    code.chart("quiet", chart, { values: Object.fromEntries(values), atomic: false, ...(isStuck && SOON) });
  };
  const twice = [password, { name: "A", value: "1" }, { ...password, value: "{{ .Values.one }}!" }];

  await app.deploy(edit(["one"], [password]));
  const stuck = await app.failToDeploy(edit(["one", "two"], [password], true));
  await app.last();
  const repeated = await app.failToDeploy(edit(["one"], twice));
  await app.destroy();

  for (const secret of Object.values(secrets)) expect(app.printed).not.toContain(secret);
  for (const { text } of [stuck, repeated]) expect(text).toContain("with helm_release.quiet_");
});

// By itself, so that it is the last chart to be rendered. like-helm.test.ts has one among others.
test("a renamed chart gets the port that its old objects hold, and a failed install runs no delete hook", async () => {
  const app = await site().app();
  const spec = { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] };
  const hook = configMap("port-hook-ran", {}, { annotations: { "helm.sh/hook": "pre-delete" } });
  const chart = writeChart(app, "port", [
    object("v1", "Service", "{{ .Release.Name }}", { spec }),
    deployment("default/{{ .Release.Name }}"),
    hook,
  ]);
  await app.deploy((code) => code.chart("port-a", chart));
  const release = site().kubelet.hold({ labels: { app: "port-b" } });

  // No step runs beside it then, just as none does beside a release that has waited long for what it depends on.
  const { text } = await app
    .tryDeploy((code) => code.chart("port-b", chart, SOON), { parallelism: 1 })
    .finally(release);
  expect(text).toContain("deadline");
  await app.deploy((code) => code.chart("port-b", chart));

  await site().expectGone(service("port-a"), hook);
  expect((await site().live(service("port-b"))).spec.ports[0].nodePort).toBe(30080);
});

test("a release that starts after another was refused is still explained, and runs no delete hook", async () => {
  const app = await site().app();
  const hook = configMap("late-hook-ran", {}, { annotations: { "helm.sh/hook": "pre-delete" } });
  const chart = writeChart(app, "late", [deploymentWith("default/late", {}, NOWHERE), hook]);
  const command = "until [ -e .kube-lifecycle-*.refused ]; do sleep 0.1; done";

  const { text } = await app.tryDeploy((code) => {
    code.manifest("early", [configMap("early", {}, { labels: { key: "not valid" } })]);
    const refusal = new DataResource(code.stack, "refusal", { provisioners: [{ type: "local-exec", command }] });
    code.chart("late", chart, { ...SOON, dependsOn: [refusal] });
  });

  expect(text).toContain("The API server rejects ConfigMap early");
  await site().expectGone(hook);
  expect(text).toMatch(/default\/late failed, while it waited for: - Deployment default\/late/);
});
