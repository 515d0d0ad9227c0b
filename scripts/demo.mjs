// `npm run demo [-- <scenario>] [--verbose]` installs what it needs, then deploys and destroys an example.
import { join } from "node:path";
import { ensureNodeModules, root, run } from "./setup.mjs";

ensureNodeModules();
await import("./bundle.mjs");
const tsx = join(root, "node_modules/tsx/dist/cli.mjs");
process.exitCode = run(process.execPath, [tsx, "scripts/demo/main.ts", ...process.argv.slice(2)]);
