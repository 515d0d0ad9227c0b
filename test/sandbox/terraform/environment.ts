import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { repositoryRoot, toolchain } from "../../../lib/rehearsal/sandbox/support/toolchain";

const ENGINES = ["terraform", "terraform-1.5.7", "opentofu"] as const;
export type Engine = (typeof ENGINES)[number];

/** The engine of a project that names none. */
export function defaultEngine(): Engine {
  const engine = (process.env.SANDBOX_ENGINE || "terraform") as Engine;
  if (!ENGINES.includes(engine)) throw new Error(`SANDBOX_ENGINE is "${engine}". Use one of: ${ENGINES.join(", ")}.`);
  return engine;
}

/**
 * Sets up a home folder under `dir`, and returns an environment in which `terraform` is the chosen engine. It inherits
 * nothing, so that a contributor's credentials and kubeconfig are out of reach.
 */
export async function sandboxEnvironment(
  dir: string,
  engine = defaultEngine(),
  path: string[] = [],
): Promise<Record<string, string>> {
  const main = await toolchain();
  const [home, bin, tmp, mirror] = ["home", "bin", "tmp", "mirror"].map((name) => join(dir, `.${name}`));
  for (const folder of [home, bin, tmp]) mkdirSync(folder, { recursive: true });
  const engineBin = engine === "terraform-1.5.7" ? (await toolchain(engine)).bin : main.bin;
  symlinkSync(join(engineBin, engine === "opentofu" ? "tofu" : "terraform"), join(bin, "terraform"));
  symlinkSync(process.execPath, join(bin, "node"));
  writeMirror(join(main.prefix, "plugins/registry.terraform.io/hashicorp"), mirror);
  const config = join(home, "sandbox.tfrc");
  writeFileSync(
    config,
    `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`,
  );

  const tools = [join(repositoryRoot, "node_modules/.bin"), main.bin, dirname(process.execPath), "/usr/bin", "/bin"];
  return {
    PATH: [...path, bin, ...tools].join(delimiter),
    HOME: home,
    TMPDIR: tmp,
    TF_CLI_CONFIG_FILE: config,
    TF_IN_AUTOMATION: "1",
    TSX_TSCONFIG_PATH: join(repositoryRoot, "tsconfig.json"),
    // Providers spend much of their short lives collecting garbage.
    GOGC: "400",
    CHECKPOINT_DISABLE: "1",
    DISABLE_VERSION_CHECK: "true",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ACCESS_KEY_ID: "sandbox",
    AWS_SECRET_ACCESS_KEY: "sandbox",
    ARM_USE_MSI: "false",
    ARM_USE_CLI: "false",
    ARM_PROVIDER_ENHANCED_VALIDATION: "false",
    ARM_CLIENT_ID: "00000000-0000-0000-0000-000000000001",
    ARM_CLIENT_SECRET: "sandbox",
    ARM_TENANT_ID: "00000000-0000-0000-0000-000000000002",
    ARM_SUBSCRIPTION_ID: "00000000-0000-0000-0000-000000000003",
    GOOGLE_OAUTH_ACCESS_TOKEN: "sandbox",
  };
}

/**
 * A mirror of two-line scripts that start the real providers. Terraform hashes each provider on every command, and the
 * real ones reach 1.2 GB. Each is filed under the version that its bindings pin, which conda-forge may lack, under its
 * own, and under OpenTofu's registry too.
 */
function writeMirror(plugins: string, mirror: string): void {
  for (const name of readdirSync(plugins)) {
    const only = (...path: string[]) => readdirSync(join(plugins, name, ...path))[0];
    const installed = only();
    const platform = only(installed);
    const program = join(plugins, name, installed, platform, only(installed, platform));
    const bindings = join(repositoryRoot, `node_modules/@cdktf/provider-${name}/package.json`);
    const { version } = JSON.parse(readFileSync(bindings, "utf8")).cdktf.provider;
    const script = `#!/bin/sh\nexec '${program.replaceAll("'", "'\\''")}' "$@"\n`;
    for (const registry of ["registry.terraform.io", "registry.opentofu.org"]) {
      for (const filed of [version, installed]) {
        const folder = join(mirror, registry, "hashicorp", name, filed, platform);
        mkdirSync(folder, { recursive: true });
        writeFileSync(join(folder, `terraform-provider-${name}_v${filed}`), script, { mode: 0o755 });
      }
    }
  }
}
