import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { charts, crd, waitFor } from "../sandbox";
import { runCli } from "./edits/cli";
import { Code, Deployment, useSite, writeChart } from "./edits/site";
import { claim, configMap, deployment, KEEP, namespace, object, service } from "./teardown/objects";
import { uidsIn } from "./upgrade/checks";

const site = useSite();
const AUTOMATED = { syncPolicy: { automated: { prune: true } } };
const CASCADE = "resources-finalizer.argocd.argoproj.io";
const application = (id: string) =>
  object("argoproj.io/v1alpha1", "Application", id, { metadata: { finalizers: [CASCADE] }, spec: AUTOMATED });

function gitOps(app: Deployment, code: Code, id: string) {
  const kind = { apiGroup: "argoproj.io", kind: "Application" };
  const suspendPatch = { spec: { syncPolicy: { automated: null } } };
  const drains = [{ ...kind, step: code.lib.DrainStep.GITOPS, cascadeFinalizer: CASCADE, suspendPatch }];
  code.chart(id, writeChart(app, id, [configMap(id)]), { controller: { drains } });
}

beforeAll(() => site().plant(crd("argoproj.io/v1alpha1", "Application")));

test("after an interrupted destroy, a targeted one drains nothing, and a deploy resumes what was suspended", async () => {
  const app = await site().app({ drain: { namespaces: ["cut"] }, timeouts: { teardownSeconds: 20 } });
  const [suspended, balancer] = [application("cut/db"), service("cut/foreign")];
  await site().plant(namespace("cut"), suspended, balancer);
  await app.deploy((code) => {
    gitOps(app, code, "cut-gitops");
    code.manifest("settings", [configMap("cut-settings")], { stage: code.cluster.stages.config });
    code.manifest("web", [service("default/cut-web")]);
  });
  const unchanged = await site().watch(balancer);
  // Its load balancer holds the destroy in the workloads stage.
  await waitFor("the load balancer", () => site().cloud.loadBalancers.includes("Service default/cut-web"));
  const release = site().cloud.hold();
  await app.project.tryDestroy({
    on: [[/Interrupt received/, release]],
    interruptOn: /helm_release.web\S*: Destroying/,
  });
  expect((await site().live(suspended)).spec).toEqual({ syncPolicy: {} });

  const target = Object.keys(app.project.stack().config.resource.helm_release).find((name) =>
    name.startsWith("settings"),
  );
  const { exitCode, text } = await app.project.tryDestroy({ args: [`-target=helm_release.${target}`] });

  await unchanged();
  expect([exitCode, text]).toEqual([1, expect.stringContaining("only a part of the stack is being destroyed")]);
  await app.project.deploy();
  expect((await site().live(suspended)).spec).toEqual(AUTOMATED);
  expect(await site().live(service("cut-web"))).toBeDefined();
});

describe("preview-destroy", () => {
  const preview = (app: Deployment, ...args: string[]) => runCli(app, "preview-destroy", ...args);

  test("changes nothing, and says exactly what the destroy then does", async () => {
    const app = await site().app({ drain: { namespaces: ["seen"], deleteVolumeClaims: true } });
    const foreign = [
      service("seen/foreign"),
      service("seen/kept", KEEP),
      claim("seen/data"),
      deployment("seen/db", "data"),
      application("seen/db"),
    ];
    await site().plant(namespace("seen"), ...foreign);
    await app.deploy((code) => {
      gitOps(app, code, "seen-gitops");
      const containers = [namespace("seen-empty"), namespace("seen-used"), crd("seen.example.com/v1", "Thing")];
      code.manifest("base", containers, { stage: code.cluster.stages.config });
      code.manifest("things", [
        object("seen.example.com/v1", "Thing", "seen-empty/one"),
        configMap("seen-marked", {}, KEEP),
      ]);
      code.cluster.stages.workloads.add(
        new ConfigMapV1(code.stack, "typed", { metadata: { name: "typed", namespace: "seen-empty" } }),
      );
      code.chart("seen-web", charts.app, { values: { persistence: { enabled: true } } }, code.later);
    });
    await site().plant(configMap("seen-used/foreign"));
    await site().kube.timeline.waitFor("pod ready seen/db-*");
    const everything = async () => Object.keys(await uidsIn(site().kube));
    const versions = async () =>
      (await site().kube.api.list("/api/v1/configmaps")).map(({ metadata }) => metadata.resourceVersion);
    const [before, untouched] = [await everything(), await versions()];

    const { exitCode, stdout } = await preview(app, "--format", "json");

    expect([exitCode, await everything(), await versions()]).toEqual([0, before, untouched]);
    const named = (action: string): string[] =>
      JSON.parse(stdout)
        .outcomes.filter((one) => one.action === action)
        .map(({ kind, namespace, name }) => `${kind.split("/")[1]} ${namespace ? `${namespace}/` : ""}${name}`)
        .sort();
    expect(named("suspend")).toEqual(["Application seen/db"]);
    expect(named("leave")).toEqual(["ConfigMap default/seen-marked", "Namespace seen-used", "Service seen/kept"]);

    await app.project.destroy();
    // Kubernetes' own records of Services and CRDs, and the library's and Helm's of the stacks, are not listed.
    const listed = (name: string) =>
      !/^(Endpoint|IPAddress|APIService|Secret \S+sh\.helm\.|ConfigMap kube-system\/)/.test(name);
    const gone = async () => {
      const after = await everything();
      return before.filter((name) => !after.includes(name) && listed(name)).sort();
    };
    const expected = named("delete").filter(listed);
    await waitFor("the garbage collector", async () => (await gone()).length >= expected.length, 30_000).catch(
      () => {},
    );
    expect(await gone()).toEqual(expected);
    expect(expected).toEqual(
      expect.arrayContaining(["Namespace seen-empty", "PersistentVolumeClaim default/seen-web", "Deployment seen/db"]),
    );
  });

  describe("as text", () => {
    let app: Deployment;
    beforeAll(async () => {
      app = await site().app();
      const finalizes = [{ apiGroup: "", kind: "ConfigMap", finalizers: ["blocks.example.com/"] }];
      await app.deploy((code) => {
        code.chart("blocks", writeChart(app, "blocks", [configMap("blocks")]), { controller: { finalizes } });
        code.manifest("data", [
          configMap("listed"),
          claim("default/listed"),
          claim("default/listed-kept", undefined, KEEP),
        ]);
      });
    });

    test("lists what may hold data first, and a kept claim together with its volume", async () => {
      const [deleted, left] = (await preview(app)).stdout.split("It would leave:");

      const kinds = ["PersistentVolumeClaim", "PersistentVolume", "ConfigMap", "ConfigMap"];
      expect(deleted.match(/(?<=^ {2})\w+/gm)).toEqual(kinds);
      expect(left).toMatch(/PersistentVolumeClaim default\/listed-kept: .*\n {2}PersistentVolume \S+: its claim stays/);
    });

    test("names what would block the destroy", async () => {
      await site().plant(configMap("blocker", {}, { finalizers: ["blocks.example.com/held"] }));

      expect(await preview(app)).toMatchObject({
        exitCode: 1,
        stdout: expect.stringContaining(
          "These would stop the destroy:\n  ConfigMap default/blocker: it holds a finalizer of app/blocks",
        ),
      });
    });
  });
});
