import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const root = join(__dirname, "../..");

/** The rules that a file of lib/ breaks with one more line. */
function broken(file: string, line: string): string[] {
  const args = ["node_modules/eslint/bin/eslint.js", "--format=json", "--stdin", `--stdin-filename=lib/${file}`];
  const input = `${readFileSync(join(root, "lib", file), "utf8")}${line}\n`;
  const { stdout } = spawnSync(process.execPath, args, { cwd: root, input, encoding: "utf8" });
  return JSON.parse(stdout)[0].messages.map(({ ruleId }) => ruleId);
}

test.each([
  ["constructs/manifest.ts", 'export { Chain } from "../model/chain";', []],
  ["model/check.ts", 'export type { Graph } from "../inspect/graph";', ["layers/direction"]],
  ["model/chain.ts", 'export type { Stage } from "./stage";', ["layers/no-circle"]],
  ["runtime/errors.ts", 'export { slug } from "../util/names";', ["layers/direction"]],
  ["controllers/traefik.ts", 'export { Chain } from "../model/chain";', ["layers/direction"]],
  ["controllers/traefik.ts", "export const x = (a: never): never => a._default;", ["no-restricted-syntax"]],
])("%s with `%s` breaks %j", (file, line, rules) => expect(broken(file, line)).toEqual(rules));
