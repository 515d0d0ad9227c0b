import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Toolchain } from "../support/toolchain";

export interface MirroredProvider {
  readonly name: string;
  readonly toolchain: Toolchain;
  /** A version to file it under beside its own. */
  readonly alsoAs?: string;
}

const LOGS = [
  ...["SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", "AWS_BASE"],
  ...["AWS", "AZURERM", "GOOGLE", "HELM", "KUBERNETES"].map((name) => `PROVIDER_${name}`),
];

/** These save CPU, and change nothing that Terraform does. */
export const SHORT_CUTS: Record<string, string> = {
  // Providers spend much of their short lives collecting garbage.
  GOGC: "400",
  // Providers would write a trace of every call, which Terraform parses and drops.
  ...Object.fromEntries(LOGS.map((name) => [`TF_LOG_${name}`, "off"])),
  // Each start of a provider would make a key pair, for a socket that is in a private folder.
  TF_DISABLE_PLUGIN_TLS: "1",
};

/**
 * Sets up a home folder under `dir`, and returns an environment in which `terraform` is the given program. It inherits
 * nothing, so that the user's credentials and kubeconfig are out of reach. Its PATH is one folder.
 */
export function terraformEnvironment(
  dir: string,
  program: string,
  providers: MirroredProvider[],
): Record<string, string> {
  const [home, bin, tmp, mirror] = ["home", "bin", "tmp", "mirror"].map((name) => join(dir, `.${name}`));
  for (const folder of [home, bin, tmp, mirror]) mkdirSync(folder, { recursive: true });
  symlinkSync(program, join(bin, "terraform"));
  symlinkSync(process.execPath, join(bin, "node"));
  for (const provider of providers) addToMirror(provider, dir);
  const config = join(home, "sandbox.tfrc");
  writeFileSync(
    config,
    `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`,
  );

  return {
    PATH: bin,
    HOME: home,
    TMPDIR: tmp,
    TF_CLI_CONFIG_FILE: config,
    TF_IN_AUTOMATION: "1",
    ...SHORT_CUTS,
    CHECKPOINT_DISABLE: "1",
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

export function installedProvider({ name, toolchain }: MirroredProvider) {
  const folder = join(toolchain.prefix, "plugins/registry.terraform.io/hashicorp", name);
  const only = (...path: string[]) => readdirSync(join(folder, ...path)).sort()[0];
  const version = only();
  const platform = only(version);
  const file = readdirSync(join(folder, version, platform)).find((one) => one.startsWith("terraform-provider-"))!;
  return { version, platform, program: join(folder, version, platform, file) };
}

/** A script that starts a command, with its own arguments after these. */
export const launcher = (...command: string[]): string =>
  `#!/bin/sh\nexec ${command.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ")} "$@"\n`;

/**
 * The mirror holds two-line scripts that start the real providers. Terraform hashes each provider on every command, and
 * the real ones reach 1.2 GB. Each is filed under OpenTofu's registry too.
 */
export function addToMirror(provider: MirroredProvider, dir: string): void {
  const { version, platform, program } = installedProvider(provider);
  const script = launcher(program);
  for (const registry of ["registry.terraform.io", "registry.opentofu.org"]) {
    for (const filed of [provider.alsoAs ?? version, version]) {
      const folder = join(dir, ".mirror", registry, "hashicorp", provider.name, filed, platform);
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `terraform-provider-${provider.name}_v${filed}`), script, { mode: 0o755 });
    }
  }
}
