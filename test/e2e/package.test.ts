import { readdirSync, readFileSync, rmSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import ts from "typescript";
import {
  A_WHOLE_LIFE,
  commitSource,
  createApp,
  deployAndDestroy,
  install,
  locked,
  NAME,
  pack,
  readJson,
  shell,
  synthesize,
  typeErrors,
  withBindings,
} from "../package/consumer";
import { Project, repositoryRoot, tempDir } from "../sandbox";

const CLOUDS = [
  { entry: "eks", provider: "aws", example: "eks-full" },
  { entry: "aks", provider: "azurerm", example: "aks-nat-gateway" },
  { entry: "gke", provider: "google", example: "gke-basic" },
];

const TOOLS = locked("typescript", "@types/node", "tsx", "ts-node");

const [source, repository] = [tempDir("source"), tempDir("repository")];
let tarball: string;
let app: Project;
let installed: string;

beforeAll(async () => {
  tarball = await pack(source.path);
  app = await createApp();
  installed = join(app.dir, "node_modules", NAME);
  // The peers are left out: npm must bring them.
  await install(app, { dependencies: { [NAME]: `file:${tarball}`, ...TOOLS } });
});
afterAll(() => Promise.all([app?.stop(), source.remove(), repository.remove()]));

const filesOfPackage = () => readdirSync(installed, { recursive: true, encoding: "utf8" });
const command = async (...args: string[]) => (await app.run("kube-lifecycle", args)).output;
const synthExamples = (...names: string[]) =>
  synthesize(app, "node", "--preserve-symlinks", "synth-examples.cjs", ...names);

describe("the tarball", () => {
  test("passes publint and are-the-types-wrong", async () => {
    const tool = (name: string, ...args: string[]) =>
      shell(source.path, join(repositoryRoot, "node_modules/.bin", name), tarball, ...args);
    expect(await tool("publint", "--strict")).toContain("All good!");
    expect(await tool("attw", "--no-definitely-typed")).toContain("No problems found");
  });

  test("declares exactly the packages that it loads", () => {
    const loaded = filesOfPackage()
      .filter((file) => /^dist\/.*\.js$/.test(file))
      .flatMap((file) => ts.preProcessFile(readFileSync(join(installed, file), "utf8"), true, true).importedFiles)
      .filter(({ fileName }) => !fileName.startsWith(".") && !isBuiltin(fileName))
      .map(({ fileName }) => /^(@[^/]+\/)?[^/]+/.exec(fileName)![0]);
    const manifest = readJson(installed, "package.json");
    expect(new Set(loaded)).toEqual(new Set(Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })));
  });

  test("holds the licences of what the program contains, and no sources or tests", () => {
    const notices = readFileSync(join(installed, "dist/program/THIRD-PARTY-NOTICES.txt"), "utf8");
    for (const name of ["js-yaml", "nanotar", "https-proxy-agent", "socks"]) {
      expect(notices).toContain(readFileSync(join(repositoryRoot, "node_modules", name, "LICENSE"), "utf8").trim());
    }
    const expected = /^(LICENSE|(README|CHANGELOG)\.md|package\.json|assets|docs|dist)\b/;
    expect(filesOfPackage().filter((file) => !expected.test(file) || /(?<!\.d)\.ts$/.test(file))).toEqual([]);
  });
});

describe("an app with no cloud's bindings", () => {
  test("is given none by npm", () => {
    const bindings = readdirSync(join(app.dir, "node_modules/@cdktf"));
    expect(bindings).toEqual(["provider-helm", "provider-kubernetes", "provider-null"]);
  });

  test("type-checks as CommonJS and as ESM, unless it imports a cloud", () => {
    expect(typeErrors(app, ["main.ts", "main.mts"])).toEqual([]);
    app.writeFile("cloud.ts", `import "${NAME}/gke";`);
    expect(typeErrors(app, ["cloud.ts"]).join()).toContain("Cannot find module '@cdktf/provider-google");
  });

  test("is told what to install if it loads a cloud", async () => {
    const { output } = await app.tryRun("node", ["-e", `require("${NAME}/eks")`]);
    expect(output).toContain(
      'needs @cdktf/provider-aws, which is not installed. Run: npm install "@cdktf/provider-aws@^21',
    );
  });

  test("synthesizes the same as CommonJS and as ESM, with tsx and with ts-node", async () => {
    const { stacks } = await synthesize(app, "tsx", "main.ts");
    expect(Object.keys(stacks.main.resource.null_resource)).toHaveLength(5);
    for (const [command, ...args] of [
      ["tsx", "main.mts"],
      ["ts-node", "main.ts"],
      ["node", "--loader", "ts-node/esm/transpile-only", "main.mts"],
    ]) {
      expect((await synthesize(app, command, ...args)).stacks).toEqual(stacks);
    }
  });

  test("deploys with cdktf, and destroys", async () => {
    expect(await deployAndDestroy(app, { withCli: true })).toEqual(A_WHOLE_LIFE);
  });

  test("runs kube-lifecycle on what cdktf wrote", async () => {
    expect(await command("--version")).toContain(readJson(installed, "package.json").version);
    expect(await command("order")).toMatch(/workloads[^]*settings/);
  });
});

test.each(CLOUDS)("an app for $entry needs only the $provider bindings", ({ entry, provider, example }) =>
  withBindings(app, [provider], async () => {
    const imports = [entry, "controllers", "testing"].map((name) => `import "${NAME}/${name}";`);
    app.writeFile("cloud.mts", imports.join("\n"));
    expect(typeErrors(app, ["cloud.mts", `examples/${example}.ts`])).toEqual([]);
    expect(JSON.stringify((await synthExamples(example)).stacks)).toContain(`"${provider}_`);
  }),
);

// Last, as it takes the tarball's place in the app.
describe("from a git URL", () => {
  const declarations = () =>
    filesOfPackage().flatMap((file) => (file.endsWith(".d.ts") ? readFileSync(join(installed, file), "utf8") : []));
  const contents = () => ({ files: filesOfPackage(), declarations: declarations() });
  let ofTarball: object;

  beforeAll(async () => {
    ofTarball = contents();
    rmSync(installed, { recursive: true });
    await commitSource(repository.path);
    await install(app, { dependencies: { [NAME]: `git+file://${repository.path}`, ...TOOLS } });
  });

  test("npm builds a package with the tarball's files and declarations", () => {
    expect(readJson(app.dir, "package-lock.json").packages[`node_modules/${NAME}`].resolved).toMatch(/^git\+file:/);
    expect(contents()).toEqual(ofTarball);
  });

  test("the app deploys and destroys, and has the command", async () => {
    expect(await deployAndDestroy(app)).toEqual(A_WHOLE_LIFE);
    expect(await command("order")).toMatch(/workloads[^]*settings/);
  });
});
