import { TerraformResource } from "cdktf";
import { crd, FinalizerController, waitFor } from "../sandbox";
import { type Code, type Deployment, useSite, writeChart } from "./edits/site";
import { configMap, deployment, object } from "./teardown/objects";

const site = useSite();

/** The parts of an operator's chart, for the kind Widget in `<name>.test`. It holds a finalizer while its pod runs. */
async function operator(name: string) {
  const apiVersion = `${name}.test/v1`;
  const pods = (id = name) => {
    const workload = deployment(`default/${id}`);
    workload.spec.template.metadata.labels = { ...workload.spec.selector.matchLabels, operator: name };
    Object.assign(workload.spec.template.spec, {
      serviceAccountName: id,
      containers: [{ name: "main", image: `sandbox.invalid/${name}:1` }],
    });
    const rbac = "rbac.authorization.k8s.io";
    const rules = [{ apiGroups: [`${name}.test`], resources: ["widgets", "widgets/status"], verbs: ["*"] }];
    const subjects = [{ kind: "ServiceAccount", namespace: "default", name: id }];
    return [
      workload,
      object("v1", "ServiceAccount", id),
      object(`${rbac}/v1`, "ClusterRole", id, { rules }),
      object(`${rbac}/v1`, "ClusterRoleBinding", id, {
        subjects,
        roleRef: { apiGroup: rbac, kind: "ClusterRole", name: id },
      }),
    ];
  };
  const controller = await FinalizerController.start(site().kube, {
    path: `/apis/${apiVersion}/widgets`,
    finalizer: "cleanup.example.com/held",
    runsIn: { namespace: "default", labels: { operator: name } },
  });
  const path = (id: string) => `/apis/${apiVersion}/namespaces/default/widgets/${id}`;
  const widget = (id: string) => object(apiVersion, "Widget", `default/${id}`);
  const held = (...ids: string[]) =>
    waitFor("the finalizers", () => ids.every((id) => controller.orphans().includes(`Widget default/${id}`)));
  return {
    pods,
    widget,
    held,
    controller,
    definition: crd(apiVersion, "Widget"),
    plant: (id: string) =>
      site()
        .plant(widget(id))
        .then(() => held(id)),
    remove: async (id: string) => {
      await site().kube.api.delete(path(id));
      await waitFor("its finalizer", async () => !(await site().kube.api.get(path(id))));
    },
  };
}

const crdChart = (app: Deployment, name: string, definition: object) =>
  writeChart(app, name, [configMap(name)], { "crds/all.yaml": JSON.stringify(definition) });

describe("an operator with no contract", () => {
  test("is installed before its objects, and a destroy stops for a foreign one while it runs", async () => {
    const [app, scaler] = [await site().app(), await operator("scaler")];
    const chart = writeChart(app, "scaler", [...scaler.pods(), scaler.widget("built-in")], {
      "crds/all.yaml": JSON.stringify(scaler.definition),
    });
    await app.deploy((code) => [
      code.chart("scaler", chart),
      code.manifest("ours", [scaler.widget("ours")]),
      code.manifest("web", [configMap("web")]),
    ]);
    await scaler.plant("theirs");
    await scaler.held("ours", "built-in");
    const unchanged = await site().watch(scaler.widget("theirs"), scaler.pods()[0]);

    const declared = await site().watch(scaler.widget("ours"), scaler.widget("built-in"));
    const web = Object.keys(app.project.stack().config.resource.helm_release).find((id) => id.startsWith("web"));
    await app.project.destroy({ args: [`-target=helm_release.${web}`] });
    await declared();
    await app.project.deploy();

    const { exitCode, text } = await app.project.tryDestroy();

    expect(exitCode).toBe(1);
    expect(text).toContain("The release default/scaler keeps running");
    expect(text).toContain("kubectl delete widgets.scaler.test theirs -n default");
    await unchanged();
    expect(scaler.controller.orphans()).toEqual(["Widget default/theirs"]);

    await scaler.remove("theirs");
    await app.project.destroy();
    await site().expectGone(...scaler.pods());
  });

  test("whose CRDs come in another chart can be renamed, but not removed, under a foreign object", async () => {
    const [app, mesh] = [await site().app(), await operator("mesh")];
    const base = crdChart(app, "base", mesh.definition);
    const bystander = writeChart(app, "bystander", [deployment("default/bystander")]);
    const edit = (id?: string, withBystander = false) => {
      const chart = id && writeChart(app, id, mesh.pods(id));
      return (code) => {
        code.chart("base", base, { stage: code.cluster.stages.controllers });
        if (chart) code.chart(id, chart);
        if (withBystander) code.chart("bystander", bystander);
      };
    };
    await app.deploy(edit("daemon", true));
    await mesh.plant("theirs");

    await app.deploy(edit("renamed"));
    await site().expectGone(mesh.pods("daemon")[0], deployment("default/bystander"));
    const unchanged = await site().watch(mesh.widget("theirs"), mesh.pods("renamed")[0]);
    const { exitCode, text } = await app.tryDeploy(edit());

    expect(exitCode).toBe(1);
    expect(text).toContain("The release default/renamed keeps running");
    await unchanged();
    await mesh.remove("theirs");
    await app.project.deploy();
    await site().expectGone(...mesh.pods("renamed"));
  });

  test("goes after what follows it, and after the harmless objects that the drain may delete", async () => {
    const [app, store] = [await site().app(), await operator("store")];
    app.options = { drain: { namespaces: ["default"], harmlessKinds: ["store.test/Widget"] } };
    const chart = writeChart(app, "store", [store.definition, ...store.pods()]);
    await app.deploy((code) => {
      const first = code.chart("store", chart);
      const bucket = code.manifest("bucket", [store.widget("bucket")], { dependsOn: [first.resource] });
      code.manifest("user", [configMap("user")], { dependsOn: [bucket.resource] });
    });
    await store.plant("theirs");
    await store.held("bucket");

    const { timeline } = site().kube;
    await app.project.destroy({
      on: [[/helm_release\.user.*Destruction complete/, () => timeline.record("user gone")]],
    });

    timeline.assertBefore("user gone", "finalized Widget default/bucket");
    expect(store.controller.orphans()).toEqual([]);
    await site().expectGone(store.definition, ...store.pods());
  });
});

test("aggregated roles do not come back after an uninstall, and aggregate again if the destroy is given up", async () => {
  const app = await site().app();
  const role = (name: string, fields: object) => object("rbac.authorization.k8s.io/v1", "ClusterRole", name, fields);
  const metadata = { labels: { part: "true" } };
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: metadata.labels }] };
  const wholes = Array.from({ length: 15 }, (_, index) => role(`role-${index}-whole`, { aggregationRule }));
  const parts = wholes.map((_, index) =>
    role(`role-${index}-part`, { metadata, rules: [{ apiGroups: [""], resources: [`r${index}`], verbs: ["get"] }] }),
  );
  const chart = writeChart(app, "roles", [...wholes, ...parts]);
  await app.deploy((code) => {
    const dependsOn = [code.chart("roles", chart, { timeoutSeconds: 120 }).resource];
    const stop = new TerraformResource(code.stack, "stop", { terraformResourceType: "terraform_data", dependsOn });
    stop.addOverride("provisioner", [{ "local-exec": { when: "destroy", command: 'test -n "$GO_ON"' } }]);
    code.cluster.stages.workloads.add(stop);
  });

  expect((await app.project.tryDestroy()).exitCode).toBe(1);
  await app.project.deploy();
  expect((await site().live(wholes[0])).aggregationRule).toEqual(aggregationRule);

  await app.project.destroy({ env: { GO_ON: "yes" } });
  await site().expectGone(...wholes, ...parts);
});

// The tests run in order, and last, as an APIService that is down hampers the whole cluster.
describe("a checkpoint", () => {
  let app: Deployment;
  const serviceFor = (name: string) =>
    object("v1", "Service", name, { spec: { selector: { app: name }, ports: [{ port: 443 }] } });
  const webhook = {
    name: "validation.later.test",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    failurePolicy: "Ignore",
    clientConfig: { service: { namespace: "default", name: "later" } },
  };
  const hooks = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "early", {
    webhooks: [webhook],
  });
  const first = (code: Code) => {
    code.chart("early", writeChart(app, "early", [hooks]), { controller: {} });
    code.manifest("later", [serviceFor("later"), deployment("default/later")]);
  };
  const withMetrics =
    (more: object[] = [], props = {}) =>
    (code: Code) => {
      first(code);
      code.chart("other", writeChart(app, "other", [deployment("default/other")]), { controller: {} });
      const chart = writeChart(app, "metrics", [deployment("default/metrics"), serviceFor("metrics"), ...more]);
      code.chart("metrics", chart, { stage: code.cluster.stages.controllers, ...props });
    };

  test("does not wait for a webhook that a later chart serves, and a new controller destroys nothing", async () => {
    // The next test waits this out. The deploys that pass have it too, so it must outlast a stall.
    app = await site().app({ timeouts: { controllersSeconds: 60 } });
    await app.deploy(first);

    const { output } = await app.deploy(withMetrics());

    expect(output).not.toMatch(/^(?!terraform_data)\S+: Destroying/m);
    expect(output).toContain("controllers_ready passed");
    expect(await app.project.plan()).toMatchObject({ empty: true });
  });

  test("waits for an APIService, each time, and says so", async () => {
    const spec = {
      group: "metrics.test",
      version: "v1",
      service: { namespace: "default", name: "metrics" },
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 100,
      versionPriority: 100,
    };
    const apiService = object("apiregistration.k8s.io/v1", "APIService", "v1.metrics.test", { spec });
    const reason = "the APIService v1.metrics.test: it is not available";

    const timedOut = await app.tryDeploy(withMetrics([apiService]));
    const again = await app.project.tryDeploy({ interruptOn: new RegExp(`Waiting for .*${reason}`) });

    for (const { exitCode, text } of [timedOut, again])
      expect([exitCode, text]).toEqual([1, expect.stringContaining(reason)]);
    await app.deploy(withMetrics([apiService], { inferContract: false }));
  });
});
