// Compiles the constructs into dist/, and bundles the program with the licences of what it contains.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inputs } from "./bundle.mjs";
import { bundleLibrary } from "./library.mjs";
import { noticesOf } from "./notices.mjs";
import { root, run } from "./setup.mjs";

const dist = join(root, "dist");
const { bin } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

// tsc would leave the output of a source file that has gone, and npm would pack it.
for (const name of readdirSync(dist)) if (name !== "program") rmSync(join(dist, name), { recursive: true });

// Checking would more than double the time, in every install from git too. `npm run typecheck` does that.
const status = run(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json", "--noCheck"]);
if (status !== 0) process.exit(status);
bundleLibrary();
for (const file of Object.values(bin)) chmodSync(join(root, file), 0o755);

writeFileSync(join(dist, "program/THIRD-PARTY-NOTICES.txt"), noticesOf(inputs));
