// Bundles the constructs, because loading them as a hundred-odd modules takes a fifth of a synth.
// Each entry point's file holds the modules that only it uses. The rest have state that all must share, so they are in
// one further file.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { buildSync } from "esbuild";
import { root } from "./setup.mjs";

// As deep in dist/ as terraform/shared.ts is in lib/, which finds the package's root from there.
const SHARED = "./dist/terraform/library.js";
const PEERS = "./dist/util/peers.js";

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const entries = Object.values(manifest.exports).flatMap((to) => to.default ?? []);
const sourceOf = (file) => posix.normalize(file).replace("dist/", "lib/").replace(/\.js$/, ".ts");
const COMMON = { absWorkingDir: root, bundle: true, packages: "external", platform: "node", target: "node20" };

function bundle(outfile, options) {
  const { outputFiles, metafile } = buildSync({ ...COMMON, ...options, outfile, write: false, metafile: true });
  return { code: outputFiles[0].text, modules: Object.keys(metafile.inputs) };
}

/** So that a peer dependency which is missing gets a message that says what to install. */
function explainPeers(file, code) {
  const peers = `require("./${posix.relative(posix.dirname(file), PEERS)}")`;
  return code.replace(/\brequire\("((?:@[^/"]+\/)?[^/"]+)[^"]*"\)/g, (call, name) =>
    Object.hasOwn(manifest.peerDependencies, name) ? `${peers}.loadPeer(() => ${call})` : call,
  );
}

function write(file, code) {
  mkdirSync(dirname(join(root, file)), { recursive: true });
  writeFileSync(join(root, file), explainPeers(file, code));
}

/** esbuild repeats each module's `require`, which is slow a hundred times over. Every entry point needs these two. */
function requireOnce(code, more = "") {
  const names = ["cdktf", "constructs"];
  const once = names.map((name) => `const package_${name} = require("${name}");\n`).join("");
  const rest = names.reduce((text, name) => text.replaceAll(`= require("${name}");`, `= package_${name};`), code);
  return `"use strict";\n${once}${more}${rest}`;
}

export function bundleLibrary() {
  write(PEERS, bundle(PEERS, { entryPoints: [sourceOf(PEERS)] }).code);
  const uses = entries.flatMap((file) => bundle(file, { entryPoints: [sourceOf(file)] }).modules);
  const external = [...new Set(uses.filter((module, at) => uses.indexOf(module) < at))].map((path) => `./${path}`);

  const imported = new Set();
  for (const file of entries) {
    const { code } = bundle(file, { entryPoints: [sourceOf(file)], external });
    const linked = code.replace(/require\("(?:\.\.\/)+(lib\/[^"]+)"\)/g, (_, module) => {
      imported.add(module);
      return `package_shared["${module}"]`;
    });
    const path = posix.relative(posix.dirname(file), SHARED);
    write(file, requireOnce(linked, `const package_shared = require("./${path}");\n`));
  }

  const contents = [...imported].map((module) => `export * as "${module}" from "./${module}";`).join("\n");
  write(SHARED, requireOnce(bundle(SHARED, { stdin: { contents, resolveDir: root } }).code));
  for (const file of Object.values(manifest.bin)) write(file, bundle(file, { entryPoints: [sourceOf(file)] }).code);
}
