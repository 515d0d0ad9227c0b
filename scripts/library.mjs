// Puts the constructs into one file, because loading them as a hundred-odd modules takes a fifth of a synth.
// They share state, so all entry points lead to that file. Each module in it, and so each binding, loads on first use.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { buildSync } from "esbuild";
import { root } from "./setup.mjs";

// As deep in dist/ as common/shared.ts is in lib/, which finds the package's root from there.
const LIBRARY = "./dist/common/library.js";

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const entries = Object.entries(manifest.exports).flatMap(([name, to]) => (to.default ? [[name, to.default]] : []));
const sourceOf = (file) => file.replace("dist/", "lib/").replace(/\.js$/, ".ts");
const build = (options) =>
  buildSync({
    absWorkingDir: root,
    bundle: true,
    packages: "external",
    platform: "node",
    target: "node20",
    ...options,
  });

function exportsOf(file) {
  const { metafile } = build({ entryPoints: [sourceOf(file)], format: "esm", write: false, metafile: true });
  return Object.values(metafile.outputs)[0].exports;
}

/** esbuild repeats each module's `require`, which is slow a hundred times over. Every entry point needs these two. */
function requireOnce(code) {
  const names = ["cdktf", "constructs"];
  const shared = names.map((name) => `const package_${name} = require("${name}");\n`).join("");
  return shared + names.reduce((text, name) => text.replaceAll(`= require("${name}");`, `= package_${name};`), code);
}

export function bundleLibrary() {
  const loaders = entries.map(([name, file]) => `exports["${name}"] = () => require("${sourceOf(file)}");`);
  build({ stdin: { contents: loaders.join("\n"), resolveDir: root }, outfile: LIBRARY });
  writeFileSync(join(root, LIBRARY), requireOnce(readFileSync(join(root, LIBRARY), "utf8")));
  for (const file of Object.values(manifest.bin)) build({ entryPoints: [sourceOf(file)], outfile: file });

  for (const [name, file] of entries) {
    // One assignment for each name, so that Node.js finds them for `import { … }`.
    const lines = [
      '"use strict";',
      'Object.defineProperty(exports, "__esModule", { value: true });',
      `const entry = require("./${posix.relative(posix.dirname(file), LIBRARY)}")["${name}"]();`,
      ...exportsOf(file).map((exported) => `exports.${exported} = entry.${exported};`),
    ];
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), `${lines.join("\n")}\n`);
  }
}
