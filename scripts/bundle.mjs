// Bundles the program that Terraform runs into one file with no dependencies.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const root = join(dirname(fileURLToPath(import.meta.url)), "..");
const outfile = join(root, "dist/program/kube-lifecycle.cjs");
const { outputFiles, metafile } = buildSync({
  absWorkingDir: root,
  entryPoints: ["lib/runtime/main.ts"],
  outfile,
  bundle: true,
  platform: "node",
  target: "node20",
  minifyWhitespace: true,
  write: false,
  metafile: true,
});

/** The source files in the bundle, relative to the repository. */
export const inputs = Object.keys(metafile.inputs);

// A rename, so that a synth running beside this never copies half a file.
mkdirSync(dirname(outfile), { recursive: true });
writeFileSync(`${outfile}.${process.pid}`, outputFiles[0].contents);
renameSync(`${outfile}.${process.pid}`, outfile);
