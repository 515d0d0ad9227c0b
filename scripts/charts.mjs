// `npm run charts -- <folder> [chart]...` installs what it needs, then tries each chart in the sandbox.
import { join } from "node:path";
import { ensureNodeModules, root, run } from "./setup.mjs";

ensureNodeModules();
await import("./bundle.mjs");
const tsx = join(root, "node_modules/tsx/dist/cli.mjs");
const env = { INIT_CWD: process.env.INIT_CWD ?? process.cwd() };
process.exitCode = run(process.execPath, [tsx, "scripts/charts/main.ts", ...process.argv.slice(2)], env);
