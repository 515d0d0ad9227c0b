import { readFileSync, writeFileSync } from "node:fs";
import { TerraformVariable } from "cdktf";
import { orThrow } from "../sandbox";
import { loseRecords, markersOf, restore } from "./edits/records";
import { addressOf, ageRecords, failOnce, helm, labelRecords } from "./edits/releases";
import { type Code, type Deployment, useSite, writeChart } from "./edits/site";
import { claim, configMap, namespace } from "./teardown/objects";

const site = useSite({ http: true });
afterEach(() => void (site().kube.door.intercept = undefined));

const VERSIONED = configMap("{{ .Release.Name }}", { version: "{{ .Values.version }}" });
const versionOf = async (name: string) => (await site().live(configMap(name))).data.version;

// The tests run in order.
describe("an app that meets with accidents", () => {
  let app: Deployment;
  let chart: string;
  const manifests = new Set(["unread", "uninstalled", "labelled", "after-restore"]);
  const patches = new Set(["patch-restored", "patch-moved"]);
  const staying = [configMap("staying"), claim("staying")];
  const edit =
    (version = "two", killed = "two") =>
    (code: Code) => {
      const variable = new TerraformVariable(code.stack, "release", { type: "string" });
      code.chart("literal", chart, { values: { version } });
      code.chart("variable", chart, { values: { version: variable.stringValue } });
      code.chart("killed", chart, { values: { version: killed } });
      code.chart("stuck", chart, { values: { version: "two" } });
      code.manifest("staying", staying, { name: "staying", wait: false });
      for (const name of manifests) code.manifest(name, [configMap(name)], { name });
      for (const name of patches) {
        const target = { apiVersion: "v1", kind: "ConfigMap", namespace: "default", name };
        new code.lib.Patch(code.stack, name, {
          cluster: code.cluster,
          target,
          patch: { data: { version: "patched" } },
        });
      }
    };

  beforeAll(async () => {
    app = await site().app();
    chart = writeChart(app, "versioned", [VERSIONED]);
    await site().plant(namespace("markers"), ...[...patches].map((name) => configMap(name, { version: "old" })));
    app.project.env.TF_VAR_release = "one";
    await app.deploy(edit("one"));
    app.project.env.TF_VAR_release = "two";
    app.options = { markerNamespace: "markers" };
    await app.deploy(edit());
  });

  describe("is put back by one deploy of the same code", () => {
    const rolledBack = ["literal", "variable"];
    let planned: string;
    let unchanged: () => Promise<void>;

    beforeAll(async () => {
      for (const name of rolledBack) orThrow(await helm(site(), app, ["rollback", name, "1", "--server-side=false"]));
      expect(await Promise.all(rolledBack.map(versionOf))).toEqual(["one", "one"]);

      unchanged = await site().watch(configMap("stuck"));
      const kill = new AbortController();
      site().kube.door.intercept = ({ method, path }) => {
        if (method !== "PUT" || !path.includes("/sh.helm.release.v1.stuck.")) return undefined;
        kill.abort();
        return "drop";
      };
      await helm(site(), app, ["upgrade", "stuck", chart, "--set=version=by-hand", "--server-side=false"], kill.signal);
      site().kube.door.intercept = undefined;
      expect(await versionOf("stuck")).toBe("by-hand");
      expect((await site().revisions("stuck")).at(-1)).toBe("pending-upgrade");
      await ageRecords(site(), "stuck");

      planned = (await app.project.stack().run(["plan", "-no-color", "-out=saved"])).text;
      await app.project.stack().run(["apply", "-no-color", "saved"]);
    });

    test("after a rollback by hand, which the plan names, even if only a variable tells the revisions apart", async () => {
      expect(await Promise.all(rolledBack.map(versionOf))).toEqual(["two", "two"]);
      for (const name of rolledBack) expect(planned).toContain(`default/${name}`);
    });

    test("after an upgrade by hand was killed, once Helm's timeout has passed", async () => {
      await unchanged();
      expect([await versionOf("stuck"), (await site().revisions("stuck")).at(-1)]).toEqual(["two", "deployed"]);
    });

    test("and then has nothing more to do", async () => {
      expect(await app.project.plan()).toMatchObject({ empty: true });
    });
  });

  describe("becomes what new code says in one deploy", () => {
    let text: string;
    let unchanged: () => Promise<void>;
    let readFailed: () => boolean;

    beforeAll(async () => {
      const { path } = app.project.stack().config.terraform.backend.local;
      const [state, kill] = [readFileSync(path), new AbortController()];
      await app.tryDeploy(edit("two", "three"), {
        kill: kill.signal,
        on: [[/helm_release.killed\S*: Modifications complete/, () => kill.abort()]],
      });
      // The kill may have come too late to keep Terraform from saving.
      writeFileSync(path, state);
      expect(await Promise.all(["killed", ...patches].map(versionOf))).toEqual(["three", "patched", "patched"]);

      unchanged = await site().watch(...staying);
      await restore(site(), (await markersOf(site(), app))[0]);
      await restore(site(), await site().live(configMap("patch-restored")));
      readFailed = failOnce(site(), ({ path, userAgent }) => /helm/i.test(userAgent) && /secrets\?.*unread/.test(path));
      for (const name of ["unread", "after-restore"]) manifests.delete(name);
      patches.clear();

      ({ text } = await app.deploy(edit()));
    });

    test("after Terraform was killed just as Helm had finished, and that edit was reverted", async () => {
      expect(await versionOf("killed")).toBe("two");
    });

    test("without a release that Helm's first read fails for", async () => {
      expect(readFailed()).toBe(true);
      await site().expectGone(configMap("unread"));
      expect(await site().revisions("unread")).toEqual([]);
    });

    test("without a release that leaves after the marker was restored from a backup", async () => {
      await unchanged();
      await site().expectGone(configMap("after-restore"));
    });

    test.each([
      ["whose object was restored from a backup", "patch-restored"],
      ["from before the marker moved to another namespace", "patch-moved"],
    ])("with a patch %s undone, or its object named", async (_, name) => {
      const isNamed = new RegExp(`ConfigMap default/${name}\\b.{0,40} stays`).test(text);
      expect(isNamed ? "named" : await versionOf(name)).toMatch(/^(named|old)$/);
    });
  });

  test("keeps a release that leaves after `state rm`, and fails until that is uninstalled or labelled", async () => {
    const forgotten = ["uninstalled", "labelled"];
    const unchanged = await site().watch(...forgotten.map((name) => configMap(name)));
    const keptUnchanged = await site().watch(configMap("labelled"));
    await app.project.stack().run(["state", "rm", ...forgotten.map((name) => addressOf(app, name))]);
    for (const name of forgotten) manifests.delete(name);

    const { exitCode, text } = await app.tryDeploy(edit());

    await unchanged();
    expect(exitCode).toBe(1);
    for (const name of forgotten) expect(text.slice(text.indexOf("Error:"))).toContain(`default/${name}`);

    orThrow(await helm(site(), app, ["uninstall", "uninstalled"]));
    await labelRecords(site(), "labelled", { "kube-lifecycle/keep": "true" });
    await app.project.deploy();

    await site().expectGone(configMap("uninstalled"));
    await keptUnchanged();
    expect(await site().revisions("labelled")).toEqual(["deployed"]);
  });

  test("is destroyed with its objects after the library's records were lost", async () => {
    await loseRecords(site(), app);

    await app.project.destroy();

    await site().expectGone(...staying, configMap("literal"));
    expect(await site().revisions("staying")).toEqual([]);
  });
});

// The tests run in order.
describe("the library's own resources", () => {
  let app: Deployment;
  const edit =
    ({ workload = "one", controller = "one" }) =>
    (code: Code) => {
      const chart = writeChart(app, "versioned", [VERSIONED]);
      code.chart("controller", chart, { values: { version: controller }, controller: {} });
      code.manifest("config", [configMap("config")], { stage: code.cluster.stages.config });
      code.chart("workload", chart, { values: { version: workload } });
    };

  test("need one deploy without a refresh if the provider cannot read back the marker that it has created", async () => {
    app = await site().app();
    failOnce(
      site(),
      ({ method, path, userAgent }) =>
        method === "GET" && userAgent.startsWith("HashiCorp/") && path.includes("/configmaps/kube-lifecycle-"),
    );
    expect((await app.tryDeploy(edit({}))).exitCode).toBe(1);
    expect((await app.project.tryDeploy()).text).toContain("Unexpected Identity Change");

    await app.project.deploy({ args: ["-refresh=false"] });

    expect(await versionOf("workload")).toBe("one");
  });

  test("leave nothing that has changed outside of Terraform", async () => {
    await app.project.stack().run(["plan", "-refresh-only", "-out=saved"]);

    const { stdout } = await app.project.stack().run(["show", "-json", "saved"]);

    expect(JSON.parse(stdout).resource_drift ?? []).toEqual([]);
  });

  test.each(["workload", "controller"])("are at most three in the plan for one changed field of a %s", async (id) => {
    await app.write(edit({ [id]: "two" }));

    const changes = (await app.project.plan()).changes.filter(({ action }) => action !== "read");

    const isStep = ({ address }) => /^terraform_data\..*(prepare|watch|finish)/.test(address);
    expect(changes.filter((change) => !isStep(change))).toEqual([{ address: addressOf(app, id), action: "update" }]);
    expect(changes.filter(isStep).length).toBeLessThanOrEqual(3);
  });
});
