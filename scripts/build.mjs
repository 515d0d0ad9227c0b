// Compiles the constructs into dist/, and bundles the program with the licences of what it contains.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inputs } from "./bundle.mjs";
import { bundleLibrary } from "./library.mjs";
import { root, run } from "./setup.mjs";

const dist = join(root, "dist");
const manifestIn = (folder) => JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));

function noticeOf(folder) {
  const { name, version, license } = manifestIn(folder);
  const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file to ship with it.`);
  const texts = files.map((file) => readFileSync(join(root, folder, file), "utf8").trim());
  return [`== ${name} ${version} (${license}) ==`, ...texts].join("\n\n");
}

// tsc would leave the output of a source file that has gone, and npm would pack it.
for (const name of readdirSync(dist)) if (name !== "program") rmSync(join(dist, name), { recursive: true });

const status = run(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"]);
if (status !== 0) process.exit(status);
bundleLibrary();
for (const file of Object.values(manifestIn(".").bin)) chmodSync(join(root, file), 0o755);

const bundled = new Set(inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
const notices = [
  "kube-lifecycle.cjs and rehearsal.cjs contain the following packages.",
  ...[...bundled].sort().map(noticeOf),
];
writeFileSync(join(dist, "program/THIRD-PARTY-NOTICES.txt"), `${notices.join("\n\n")}\n`);
