// `npm run bench [-- <row>...] [--runs <n>] [--small] [--no-build]` builds the package, then measures it.
import { join } from "node:path";
import { ensureNodeModules, root, run } from "./setup.mjs";

ensureNodeModules();
const tsx = join(root, "node_modules/tsx/dist/cli.mjs");
process.exitCode = run(process.execPath, [tsx, "test/bench/main.ts", ...process.argv.slice(2)]);
