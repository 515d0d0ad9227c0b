/** Downloads charts and modules with none of the user's credentials. */
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { startProcess, tempDir } from "../sandbox/support/process";
import { toolchain } from "../sandbox/support/toolchain";
import { launcher, terraformEnvironment } from "../sandbox/terraform/environment";
import type { ChartSource } from "./draft";

/** All that a download gets of the user's environment. */
export const wayOut = () =>
  Object.fromEntries(
    Object.entries(process.env).filter(([name]) => /^(https?_proxy|no_proxy|ssl_cert_(file|dir))$/i.test(name)),
  );

export async function downloadChart({ path, chart, repository, version }: ChartSource, folder: string, home: string) {
  const inRegistry = repository?.startsWith("oci://");
  const args = [
    "pull",
    `--destination=${folder}`,
    ...(version ? [`--version=${version}`] : []),
    ...(repository && !inRegistry ? [`--repo=${repository}`] : []),
    "--",
    inRegistry ? `${repository!.replace(/\/$/, "")}/${chart}` : chart,
  ];
  const helm = startProcess(join((await toolchain("helm")).bin, "helm"), args, { env: { ...wayOut(), HOME: home } });
  if ((await helm.exited) === 0) return;
  const remedy = "Name a folder or an archive for it under `charts`.";
  throw new Error(
    `[${path}] The chart ${chart} could not be downloaded without credentials. ${remedy}\n${helm.output.trim()}`,
  );
}

/** An entry of Terraform's `modules.json`. */
export interface Installed {
  readonly Key: string;
  readonly Dir: string;
}

const MODULES = ".terraform/modules";
const MANIFEST = `${MODULES}/modules.json`;

export function installedIn(folder: string): Installed[] {
  const file = join(folder, MANIFEST);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).Modules : [];
}

/**
 * `terraform get` on one call, in a new folder. That starts with what `seed` has under the call's key, which Terraform
 * keeps if it fits the source and the version. So a private module is there once the user has run `terraform init`.
 */
export async function downloadModule(call: object, seed: string, key: string) {
  const { path: folder } = tempDir("module");
  mkdirSync(join(folder, MODULES), { recursive: true });
  const Modules = installedIn(seed)
    .filter(({ Key, Dir }) => `${Key}.`.startsWith(`${key}.`) && Dir.startsWith(`${MODULES}/${key}`))
    .map((one) => {
      const renamed = {
        Key: one.Key.replace(key, "call"),
        Dir: one.Dir.replace(`${MODULES}/${key}`, `${MODULES}/call`),
      };
      const own = join(seed, MODULES, one.Key);
      if (existsSync(own)) cpSync(own, join(folder, MODULES, renamed.Key), { recursive: true, verbatimSymlinks: true });
      return { ...one, ...renamed };
    });
  writeFileSync(join(folder, MANIFEST), JSON.stringify({ Modules }));
  writeFileSync(join(folder, "main.tf.json"), JSON.stringify({ module: { call } }));

  const env = terraformEnvironment(folder, join((await toolchain("terraform")).bin, "terraform"), []);
  const { PATH = "" } = process.env;
  const git = await which("git", { path: PATH, nothrow: true });
  if (git) writeFileSync(join(env.PATH, "git"), launcher("/usr/bin/env", `PATH=${PATH}`, git), { mode: 0o755 });
  // SSH would find the user's keys with no home folder, and the system's settings may name a key chain.
  const anonymous = { GIT_ALLOW_PROTOCOL: "https:http:file", GIT_CONFIG_NOSYSTEM: "1", GIT_TERMINAL_PROMPT: "0" };
  const get = startProcess("terraform", ["get", "-no-color"], {
    cwd: folder,
    env: { ...wayOut(), ...env, ...anonymous },
  });
  await get.exited;
  // It also fails for a module further down, which the user may skip or supply.
  const module = installedIn(folder).find(({ Key, Dir }) => Key === "call" && existsSync(join(folder, Dir)));
  if (module) return { folder, module };
  const reason = get.output.replace(/^[^]*?Error: |^( {2}on .*| +\d+: .*)$/gm, "").replace(/\s+/g, " ");
  throw new Error(
    `It could not be downloaded without credentials (${reason.trim()}). ` +
      "A rehearsal also takes what `terraform get` leaves in the stack's folder.",
  );
}
