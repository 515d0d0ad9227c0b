// What a script needs in order to run from a fresh clone. Imports nothing from node_modules.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export { ensureToolchain, INSTALL_HINT } from "../assets/rehearsal/toolchain.mjs";

export const root = join(dirname(fileURLToPath(import.meta.url)), "..");
export const isCi = !["", "0", "false"].includes(process.env.CI ?? "");

/** Runs a command in the repository's root, on this terminal, and returns its exit code. */
export function run(command, args, env = {}) {
  return spawnSync(command, args, { cwd: root, stdio: "inherit", env: { ...process.env, ...env } }).status ?? 1;
}

/** Runs `npm ci`, unless each direct dependency is already there at its locked version. */
export function ensureNodeModules() {
  const read = (...path) => JSON.parse(readFileSync(join(root, ...path), "utf8"));
  const { packages } = read("package-lock.json");
  const current = Object.keys({ ...packages[""].dependencies, ...packages[""].devDependencies })
    .map((name) => `node_modules/${name}`)
    .every(
      (path) =>
        existsSync(join(root, path, "package.json")) && read(path, "package.json").version === packages[path].version,
    );
  if (current) return;
  console.error("Installing node_modules");
  // Without scripts, so that our own build does not run. Only cdktf-cli's terminal addon needs its script.
  for (const args of [
    ["ci", "--include=dev", "--no-audit", "--no-fund", "--ignore-scripts"],
    ["rebuild", "@cdktf/node-pty-prebuilt-multiarch"],
  ]) {
    if (run("npm", args) !== 0) throw new Error(`npm ${args[0]} failed.`);
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) ensureNodeModules();
