// Bundles the program that Terraform runs, and the rehearsal, each into one file with no dependencies.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const root = join(dirname(fileURLToPath(import.meta.url)), "..");

function bundle(entry, name) {
  const outfile = join(root, "dist/program", name);
  const { outputFiles, metafile } = buildSync({
    absWorkingDir: root,
    entryPoints: [entry],
    outfile,
    bundle: true,
    platform: "node",
    target: "node20",
    minifyWhitespace: true,
    write: false,
    metafile: true,
  });
  // A rename, so that a synth running beside this never copies half a file.
  mkdirSync(dirname(outfile), { recursive: true });
  writeFileSync(`${outfile}.${process.pid}`, outputFiles[0].contents);
  renameSync(`${outfile}.${process.pid}`, outfile);
  return Object.keys(metafile.inputs);
}

/** The source files in the bundles, relative to the repository. */
export const inputs = [
  ...bundle("lib/runtime/main.ts", "kube-lifecycle.cjs"),
  ...bundle("lib/rehearsal/main.ts", "rehearsal.cjs"),
];
