/** An app outside the checkout that gets the package as a user does. */
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { omitBy } from "es-toolkit";
import { buildSync } from "esbuild";
import ts from "typescript";
import { parsePage } from "../docs/pages";
import { KubeCluster, Kubelet, Project, repositoryRoot, startProcess } from "../sandbox";

export const NAME = "cdktf-kube-lifecycle";
export const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

/** With the contributor's own environment, which has npm's cache and registry. */
export async function shell(cwd: string, command: string, ...args: string[]): Promise<string> {
  // `npm test` leaves its own settings there, among them the checkout's path.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(config_local_prefix|package_)/.test(name));
  const child = startProcess(command, args, { cwd, env: Object.fromEntries(inherited) });
  if ((await child.exited) !== 0) throw new Error(`${command} ${args.join(" ")} failed:\n${child.output}`);
  return child.stdout;
}

/** The working tree as a fresh clone would have it, so that a build there disturbs no other test. */
async function copySource(to: string): Promise<void> {
  const files = await shell(repositoryRoot, "git", "ls-files", "--cached", "--others", "--exclude-standard");
  for (const file of files.trim().split("\n")) {
    if (existsSync(join(repositoryRoot, file))) cpSync(join(repositoryRoot, file), join(to, file));
  }
}

/** The largest of the devDependencies that only the tests and the other packages' builds use. */
const NOT_FOR_THE_BUILD =
  /^(cdktf-cli|jsii|jest|@swc\/|(typescript-)?eslint|aws-iam-|@cloud-copilot\/|kubernetes-models)/;

/** Makes an empty folder a git repository of the source. npm installs every devDependency to build it, so some go. */
export async function commitSource(folder: string): Promise<void> {
  await copySource(folder);
  const manifest = readJson(folder, "package.json");
  manifest.devDependencies = omitBy(manifest.devDependencies, (_, name) => NOT_FOR_THE_BUILD.test(String(name)));
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  const git = (...args: string[]) => shell(folder, "git", ...args);
  await git("init");
  await git("add", "--all");
  await git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--no-gpg-sign", "-m", "Source");
}

/** Runs npm in a copy of the source, which borrows the checkout's packages. `folder` is empty. */
export async function npmInCopy(folder: string, ...args: string[]): Promise<void> {
  await copySource(folder);
  symlinkSync(join(repositoryRoot, "node_modules"), join(folder, "node_modules"));
  await shell(folder, "npm", ...args);
}

/** The package's tarball: the one that was packed for the whole run, or else a new one in this empty folder. */
export async function pack(folder: string): Promise<string> {
  if (process.env.SANDBOX_TARBALL) return process.env.SANDBOX_TARBALL;
  await npmInCopy(folder, "pack");
  return join(folder, `${NAME}-${readJson(folder, "package.json").version}.tgz`);
}

/** These packages at the versions that the checkout has, which npm's cache holds. */
export function locked(...names: string[]): Record<string, string> {
  const { packages } = readJson(repositoryRoot, "package-lock.json");
  return Object.fromEntries(names.map((name) => [name, packages[`node_modules/${name}`].version]));
}

/** The only block of this language on a page that holds this text. */
export function recipe(page: string, language: string, text: string): string {
  const found = parsePage(page).blocks.filter((block) => block.language === language && block.code.includes(text));
  if (found.length !== 1) throw new Error(`${page} has ${found.length} ${language} blocks with "${text}".`);
  return found[0].code;
}

export async function install(app: Project, manifest: object): Promise<void> {
  app.writeFile("package.json", JSON.stringify({ name: "app", private: true, ...manifest }));
  await shell(app.dir, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund");
}

/** Has the files of app/ and the examples, as TypeScript and compiled, but nothing installed. */
export async function createApp(): Promise<Project> {
  const app = await Project.create({ env: { TSX_TSCONFIG_PATH: undefined } });
  for (const link of ["node_modules", "examples"]) rmSync(join(app.dir, link));
  app.env.PATH = `${join(app.dir, "node_modules/.bin")}:${app.env.PATH}`;
  cpSync(join(__dirname, "app"), app.dir, { recursive: true });
  cpSync(join(app.dir, "main.ts"), join(app.dir, "main.mts"));
  cpSync(join(repositoryRoot, "examples"), join(app.dir, "examples"), { recursive: true });
  buildSync({ absWorkingDir: app.dir, entryPoints: ["examples/**/*.ts"], outdir: "examples", format: "cjs" });
  const compilerOptions = { target: "ES2022", module: "Node16", strict: true, skipLibCheck: true };
  app.writeFile("tsconfig.json", JSON.stringify({ compilerOptions }));
  writeFileSync(
    join(app.dir, "cdktf.json"),
    JSON.stringify({ ...readJson(app.dir, "cdktf.json"), app: "tsx main.ts" }),
  );
  return app;
}

/** Borrows clouds' bindings from the checkout, which saves unpacking 1 GB. Follow them with symlinks preserved. */
export async function withBindings<T>(app: Project, providers: string[], use: () => Promise<T>): Promise<T> {
  const paths = providers.map((provider) => `node_modules/@cdktf/provider-${provider}`);
  for (const path of paths) symlinkSync(join(repositoryRoot, path), join(app.dir, path));
  try {
    return await use();
  } finally {
    for (const path of paths) rmSync(join(app.dir, path));
  }
}

/** Errors in the app's files and in the package's declarations, which `skipLibCheck` would hide. */
export function typeErrors(app: Project, files: string[]): string[] {
  const settings = {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.Node16,
    strict: true,
    preserveSymlinks: true,
    typeRoots: [join(app.dir, "node_modules/@types")],
  };
  const host = { ...ts.createCompilerHost(settings), jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  const roots = files.map((file) => join(app.dir, file));
  const program = ts.createProgram(roots, settings, host);
  const ours = program
    .getSourceFiles()
    .filter(({ fileName }) => roots.includes(fileName) || /\/node_modules\/cdkt[fn]-kube-lifecycle\//.test(fileName));
  return [...program.getOptionsDiagnostics(), ...ours.flatMap((file) => program.getSemanticDiagnostics(file))].map(
    ({ file, messageText }) =>
      `${file && relative(app.dir, file.fileName)}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
  );
}

/** Runs a synth, and gives each stack's Terraform without the note of which cdktf wrote it. */
export async function synthesize(app: Project, command: string, ...args: string[]) {
  rmSync(app.outdir, { recursive: true, force: true });
  const { output } = await app.run(command, args, { env: { CDKTF_OUTDIR: app.outdir } });
  const stacks: Record<string, any> = {};
  for (const name of readdirSync(join(app.outdir, "stacks"))) {
    stacks[name] = readJson(app.outdir, "stacks", name, "cdk.tf.json");
    delete stacks[name]["//"].metadata.version;
  }
  return { output, stacks };
}

/** What `deployAndDestroy` gives if all is well. */
export const A_WHOLE_LIFE = {
  output: expect.stringContaining("passed after"),
  deployed: { from: "package" },
  destroyed: undefined,
};

/** Deploys main.ts with Terraform or with cdktf-cli, and destroys it. Gives the deploy's output, and what each left. */
export async function deployAndDestroy(app: Project, { withCli = false } = {}) {
  const kube = await KubeCluster.start();
  try {
    await (await Kubelet.start(kube)).addNode("one");
    cpSync(kube.writeKubeconfig(), join(app.dir, "kubeconfig"));
    const settings = async () => (await kube.api.get("/api/v1/namespaces/default/configmaps/settings"))?.data;
    if (!withCli) await synthesize(app, "tsx", "main.ts");
    const { output } = await (withCli ? app.cdktf("deploy") : app.deploy());
    const deployed = await settings();
    await app.destroy();
    return { output, deployed, destroyed: await settings() };
  } finally {
    await kube.stop();
  }
}
