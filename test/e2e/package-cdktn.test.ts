import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  A_WHOLE_LIFE,
  createApp,
  deployAndDestroy,
  install,
  locked,
  npmInCopy,
  readJson,
  shell,
  typeErrors,
} from "../package/consumer";
import { type Project, repositoryRoot, tempDir } from "../sandbox";

// The soak also moves a deployed app to this package, and runs the examples on cdktn's bindings and newer providers.

const NAME = "cdktn-kube-lifecycle";
const source = tempDir("source");
let app: Project;

beforeAll(async () => {
  await npmInCopy(source.path, "run", "pack:cdktn");
  const tarball = join(source.path, `${NAME}-${readJson(repositoryRoot, "package.json").version}.tgz`);
  app = await createApp();
  const { cdktn } = readJson(repositoryRoot, "scripts/cdktn/package.json").dependencies;
  await install(app, { dependencies: { [NAME]: `file:${tarball}`, cdktn, ...locked("@types/node", "tsx") } });
  app.writeFile("main.ts", readFileSync(join(app.dir, "main.ts"), "utf8").replaceAll('"cdktf', '"cdktn'));
});
afterAll(() => Promise.all([app?.stop(), source.remove()]));

test("the app has no cdktf, and is told what to install if it loads a cloud", async () => {
  expect(await shell(app.dir, "npm", "ls", "--all", "--parseable")).not.toMatch(/node_modules\/@?cdktf/);
  expect((await app.tryRun("node", ["-e", `require("${NAME}/aks")`])).output).toContain(
    `${NAME} needs @cdktn/provider-azurerm, which is not installed. Run: npm install`,
  );
});

test("it type-checks, and so do the package's declarations", () => {
  expect(typeErrors(app, ["main.ts"])).toEqual([]);
});

test("it deploys and destroys, and has the command", async () => {
  expect(await deployAndDestroy(app)).toEqual(A_WHOLE_LIFE);
  expect(app.stack().config["//"].metadata.version).toMatch(/^0\.24\./);
  expect((await app.run("kube-lifecycle", ["order"])).output).toMatch(/workloads[^]*settings/);
});
