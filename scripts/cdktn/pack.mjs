// Packs cdktn-kube-lifecycle into the project's root. It is the cdktf package, translated, with bindings of its own.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { ensureNodeModules, ensureToolchain, INSTALL_HINT, root } from "../setup.mjs";
import { generateBindings } from "./bindings.mjs";
import { generatedBindingsIn, translateCode, translateManifest } from "./translate.mjs";

const BINDINGS = "dist/bindings";
const tools = join(root, "scripts/cdktn");
const manifestIn = (...folder) => JSON.parse(readFileSync(join(...folder, "package.json"), "utf8"));
const npm = (cwd, ...args) =>
  execFileSync("npm", args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

const toolchain = await ensureToolchain("schemas");
if (!toolchain) {
  console.error(`The cdktn package's bindings are generated from the providers' schemas. ${INSTALL_HINT}`);
  process.exit(1);
}
ensureNodeModules();
npm(tools, "ci", "--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts");

// Below the tools' node_modules, so that the generated code finds cdktn.
const work = mkdtempSync(join(tools, "node_modules/.pack-"));
const staged = join(work, "package");
try {
  // This runs the build.
  const [{ files }] = JSON.parse(npm(root, "pack", "--dry-run", "--json", "--foreground-scripts=false"));
  const modules = new Set();
  for (const { path } of files) {
    mkdirSync(dirname(join(staged, path)), { recursive: true });
    cpSync(join(root, path), join(staged, path));
    if (!/^dist\/.*\.([cm]?js|d\.ts)$/.test(path)) continue;
    const code = readFileSync(join(root, path), "utf8");
    for (const module of generatedBindingsIn(code)) modules.add(module);
    const bindings = posix.relative(posix.dirname(path), BINDINGS).replace(/^(?!\.\.)/, "./");
    writeFileSync(join(staged, path), translateCode(code, bindings));
  }
  await generateBindings({ modules: [...modules], toolchain, work, outDir: join(staged, BINDINGS) });
  const notice = "These bindings are generated from HashiCorp's Terraform providers, and quote their schemas.";
  const licence = "The providers are under the Mozilla Public License 2.0: https://mozilla.org/MPL/2.0/";
  writeFileSync(join(staged, BINDINGS, "NOTICE.txt"), `${notice}\n${licence}\n`);

  const manifest = translateManifest(manifestIn(root), manifestIn(tools, "node_modules/cdktn"));
  writeFileSync(join(staged, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  console.log(JSON.parse(npm(staged, "pack", "--json", "--pack-destination", root))[0].filename);
} finally {
  rmSync(work, { recursive: true, force: true });
}
