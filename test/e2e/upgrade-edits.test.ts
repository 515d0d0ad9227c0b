import { charts, released, type ReleaseName } from "../sandbox";
import { Code, type Deployment, type Edit, useSite } from "./edits/site";
import { claim, configMap, deployment, service, statefulSet } from "./teardown/objects";

// An upgrade with other edits is safe, or refused.

const site = useSite();

/** An app that a release has deployed. Its next deploy is the upgrade. */
async function deployedWith(name: ReleaseName, edit: Edit): Promise<Deployment> {
  const [app, { root }] = [await site().app(), await released(name)];
  await app.project.synth((scope) => edit(new Code(root, scope, site().kubeconfig, app.options)));
  await app.project.deploy();
  return app;
}

/** A chart with a claim, whose construct is `id`, and a manifest with data that may be removed. */
function shop(name: string) {
  const data = [claim(`${name}-files`), statefulSet(`default/${name}-db`, { data: undefined })];
  const settings = configMap(`${name}-settings`);
  return {
    settings,
    precious: [claim(name), service(name), deployment(`default/${name}`), ...data, claim(`data-${name}-db-0`)],
    code:
      ({ id = "web", removed = false } = {}): Edit =>
      (code) => {
        code.chart(id, charts.app, { name, values: { persistence: { enabled: true } } });
        if (!removed) code.manifest("data", [...data, settings], { name: `${name}-data` });
      },
  };
}

test("from eaca420, an upgrade that renames or removes a release is refused, and the next deploy may", async () => {
  const { code, precious, settings } = shop("first");
  const app = await deployedWith("eaca420", code());
  const [unchanged, settingsUnchanged] = [await site().watch(...precious), await site().watch(settings)];

  for (const edit of [code({ id: "renamed" }), code({ removed: true })]) {
    const { exitCode, text } = await app.tryDeploy(edit);

    await unchanged();
    await settingsUnchanged();
    expect([exitCode, text]).toEqual([1, expect.stringContaining("Deploy the upgrade alone")]);
  }

  await app.deploy(code());
  await app.deploy(code({ id: "renamed", removed: true }));
  await unchanged();
  await site().expectGone(settings);
});

test("from eaca420, an upgrade that drops a claim from a manifest keeps the claim", async () => {
  const [data, stays] = [claim("dropped"), configMap("dropped-stays")];
  const app = await deployedWith("eaca420", (code) => code.manifest("dropped", [data, stays]));
  const unchanged = await site().watch(data, stays);

  await app.deploy((code) => code.manifest("dropped", [stays]));

  await unchanged();
});

test("from 99acdea, an upgrade that renames one release and removes another loses nothing", async () => {
  const { code, precious, settings } = shop("second");
  const app = await deployedWith("99acdea", code());
  const unchanged = await site().watch(...precious);

  await app.deploy(code({ id: "renamed", removed: true }));

  await unchanged();
  await site().expectGone(settings);
  expect(await site().revisions("second-data")).toEqual([]);
  expect(await app.project.plan()).toMatchObject({ changes: [], empty: true });
});

test("a release that 99acdea adopted stays installed after the upgrade and a destroy", async () => {
  const { project } = await site().app();
  await project.run("helm", [
    "install",
    "theirs",
    charts.app,
    "--kubeconfig",
    site().kubeconfig,
    "--server-side=false",
  ]);
  const unchanged = await site().watch(service("theirs"), deployment("default/theirs"));
  const edit: Edit = (code) => code.chart("theirs", charts.app, { name: "theirs", adopt: true });
  const app = await deployedWith("99acdea", edit);

  await app.deploy(edit);
  await app.project.destroy();

  await unchanged();
  expect((await site().revisions("theirs")).at(-1)).toBe("deployed");
});
