import { repositoryRoot, startProcess, tempDir } from "../sandbox";

async function demo(env: NodeJS.ProcessEnv) {
  const child = startProcess(process.execPath, ["scripts/demo.mjs", "existing-nginx"], { cwd: repositoryRoot, env });
  return { exitCode: await child.exited, output: child.output };
}

test("the demo deploys and destroys with the real cdktf CLI, and shows each checkpoint with its time", async () => {
  const { exitCode, output } = await demo(process.env);
  expect([...output.matchAll(/\d s {2}checkpoint (\w+) passed/g)].map(([, name]) => name)).toEqual([
    "cluster",
    "plugins",
    "nodes",
    "controllers",
    "ready",
  ]);
  expect(output).toMatch(/node ready worker[^]*checkpoint nodes passed[^]*pod ready default\/nginx/);
  expect(output).toContain("Now there: Pod default/nginx, the load balancer of Service default/nginx.");
  expect([exitCode, output.trim().split("\n").at(-1)]).toEqual([0, "Left behind: nothing."]);
});

test("with no toolchain it shows the order and what to install, which fails in CI only", async () => {
  const empty = tempDir("bare");
  const env = { PATH: empty.path, XDG_CACHE_HOME: empty.path };
  const [local, ci] = [await demo(env), await demo({ ...env, CI: "true" })];
  await empty.remove();
  expect(local.output).toMatch(/workloads[^]*pod +kubernetes_pod_v1[^]*Install micromamba/);
  expect([local.exitCode, ci.exitCode]).toEqual([0, 1]);
});
