import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { orThrow, type RunOptions, type RunResult, waitFor } from "../sandbox";
import { addressOf } from "./edits/releases";
import { type Code, type Deployment, useSite } from "./edits/site";
import { claim, configMap, namespace, service } from "./teardown/objects";

const site = useSite();

type Destroy = (options?: RunOptions) => Promise<RunResult>;

/** An app with a load balancer among its workloads and a claim in an earlier stage. `drains` adds a foreign one. */
async function deployed(name: string, { drains }: { drains: boolean }) {
  const app = await site().app({
    timeouts: { teardownSeconds: 180 },
    ...(drains && { drain: { namespaces: [name] } }),
  });
  const [web, early, foreign] = [
    service(`default/${name}`),
    [configMap(name), claim(name)],
    service(`${name}/foreign`),
  ];
  if (drains) await site().plant(namespace(name), foreign);
  const edit = (code: Code) => {
    code.manifest("settings", early, { name: `${name}-settings`, stage: code.cluster.stages.config, wait: false });
    code.manifest("web", [web], { name });
  };
  await app.deploy(edit);
  await waitFor("the load balancer", () => site().cloud.loadBalancers.includes(`Service default/${name}`));

  /** Presses Ctrl-C while the load balancer holds the destroy in the workloads stage. */
  async function interrupt(destroy: Destroy) {
    const [release, ctrlC] = [site().cloud.hold(), new AbortController()];
    let ended = false;
    const running = destroy({ signal: ctrlC.signal, on: [[/Interrupt received/, release]] });
    void running.finally(() => (ended = true));
    await waitFor("the Service's deletion", async () => ended || !(await site().live(web)));
    ctrlC.abort();
    const { text } = await running;
    release();
    expect(text).toContain("Interrupt received");
  }

  async function expectDestroyed() {
    await site().expectGone(web, ...early, foreign);
    expect(app.project.stack().state.resources).toEqual([]);
  }

  return { app, edit, foreign, interrupt, expectDestroyed };
}

test("a saved plan shows its scope, and resumes a destroy that lost the API and was then interrupted", async () => {
  const { app, edit, interrupt, expectDestroyed } = await deployed("outage", { drains: false });
  const foreign = [service("outage/foreign"), claim("outage/data")];
  await site().plant(namespace("outage"), ...foreign);
  app.options = { ...app.options, drain: { namespaces: ["outage"], deleteVolumeClaims: true } };
  await app.write(edit);
  const stack = app.project.stack();
  const plan = () => stack.run(["plan", "-destroy", "-no-color", "-out=saved"]);
  const apply = () => stack.tryRun(["apply", "-no-color", "saved"]);

  expect((await plan()).text).toMatch(/deleteVolumeClaims = true .*namespaces = \[ - "outage"/);
  await site().kube.door.close();
  const { exitCode } = await apply().finally(() => site().kube.door.open());
  expect(exitCode).toBe(1);
  await interrupt((options) => app.project.tryDestroy(options));
  await plan();
  orThrow(await apply());

  await expectDestroyed();
  await site().expectGone(...foreign);
});

describe("where Terraform runs under another name, so that its command cannot be seen", () => {
  function renamed({ project }: Deployment): Destroy {
    const tf = join(project.dir, "tf");
    symlinkSync(join(project.dir, ".bin/terraform"), tf);
    const args = [`-chdir=${project.stack().dir}`, "destroy", "-input=false", "-no-color", "-auto-approve"];
    return (options) => project.tryRun(tf, [...args, ...(options?.args ?? [])], options);
  }

  test("a first whole destroy drains", async () => {
    const { app, expectDestroyed } = await deployed("renamed", { drains: true });

    orThrow(await renamed(app)());

    await expectDestroyed();
  });

  test("an interrupted destroy drains only once it is told that it is whole", async () => {
    const { app, foreign, interrupt, expectDestroyed } = await deployed("unseen", { drains: true });
    const [destroy, unchanged] = [renamed(app), await site().watch(foreign, claim("unseen"))];
    await interrupt(destroy);

    const targeted = await destroy({ args: [`-target=${addressOf(app, "settings")}`] });
    await unchanged();
    expect(targeted.exitCode).toBe(1);

    const { exitCode, text } = await destroy();
    await unchanged();
    expect([exitCode, text]).toEqual([1, expect.stringContaining("KUBE_LIFECYCLE_DESTROY=whole:app/cluster")]);

    orThrow(await destroy({ env: { KUBE_LIFECYCLE_DESTROY: "whole:app/cluster" } }));
    await expectDestroyed();
  });
});
