import { join } from "node:path";
import {
  copySource,
  createApp,
  deployAndDestroy,
  install,
  locked,
  NAME,
  shell,
  switchToCdktn,
  synthesize,
  typeErrors,
} from "../package/consumer";
import { Project, tempDir } from "../sandbox";
import { toolchain } from "../../lib/rehearsal/sandbox/support/toolchain";

const source = tempDir("source");
const tools = tempDir("cdktn-cli");
const works = { output: expect.stringContaining("passed after"), deployed: { from: "package" }, destroyed: undefined };
const dependencies = {
  [NAME]: `git+file://${source.path}`,
  ...locked("@cdktf/provider-aws", "typescript", "@types/node", "tsx"),
};
let app: Project;

// npm builds a git dependency in a clone, with all of its devDependencies, which is why this is not in `npm test`.
beforeAll(async () => {
  await copySource(source.path);
  const git = (...args: string[]) => shell(source.path, "git", ...args);
  await git("init");
  await git("add", "--all");
  await git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--no-gpg-sign", "-m", "Source");
  app = await createApp();
  await install(app, { dependencies });
});
afterAll(() => Promise.all([app?.stop(), source.remove(), tools.remove()]));

test("from a git URL, an app type-checks, synthesizes, deploys and destroys", async () => {
  expect(typeErrors(app, ["main.ts", "main.mts", "examples/eks-full.ts"])).toEqual([]);
  const { stacks } = await synthesize(app, "tsx", "examples/eks-single-stack.ts");
  expect(stacks["eks-single-stack"].resource).toHaveProperty("aws_eks_cluster");
  await app.cdktf("synth");
  expect((await app.run("kube-lifecycle", ["order"])).output).toMatch(/workloads[^]*settings/);
  expect(await deployAndDestroy(app)).toEqual(works);
});

test("it deploys and destroys on cdktn too", async () => {
  await switchToCdktn(app, dependencies);
  expect((await app.run("node", ["-p", "require('cdktf/package.json').name"])).output).toBe("cdktn\n");
  expect(typeErrors(app, ["main.ts"])).toEqual([]);
  expect(await deployAndDestroy(app)).toEqual(works);
});

test("and with cdktn's own command, on the Node.js that it needs", async () => {
  const { bin } = await toolchain("node-22");
  const npm = ["npm", "install", "--prefix", tools.path, "--no-audit", "--no-fund", "cdktn-cli@0.24.0"];
  await shell(tools.path, "env", `PATH=${bin}:${process.env.PATH}`, ...npm);
  const env = { PATH: `${bin}:${app.env.PATH}` };
  const cdktn = (verb: string) =>
    app.run(join(tools.path, "node_modules/.bin/cdktn"), [verb, "--auto-approve", "--skip-provider-lock"], { env });

  expect((await app.run("node", ["--version"], { env })).output).toMatch(/^v22\./);
  expect(await deployAndDestroy(app, cdktn)).toEqual(works);
});
