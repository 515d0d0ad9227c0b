import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { mapValues } from "es-toolkit";
import { toolchain } from "../../../lib/rehearsal/sandbox/support/toolchain";
import { addToMirror, SHORT_CUTS, terraformEnvironment } from "../../../lib/rehearsal/sandbox/terraform/environment";
import { repositoryRoot } from "../root";

const ENGINES = ["terraform", "terraform-1.5.7", "opentofu"] as const;
export type Engine = (typeof ENGINES)[number];

/** The engine of a project that names none. */
export function defaultEngine(): Engine {
  const engine = (process.env.SANDBOX_ENGINE || "terraform") as Engine;
  if (!ENGINES.includes(engine)) throw new Error(`SANDBOX_ENGINE is "${engine}". Use one of: ${ENGINES.join(", ")}.`);
  return engine;
}

/** The sandbox's environment with the chosen engine, every provider, and the checkout's own programs on PATH. */
export async function sandboxEnvironment(
  dir: string,
  engine = defaultEngine(),
  path: string[] = [],
): Promise<Record<string, string>> {
  const main = await toolchain();
  const engineBin = engine === "terraform-1.5.7" ? (await toolchain(engine)).bin : main.bin;
  const providers = await providersOf(process.env.SANDBOX_PROVIDERS || "pinned");
  const env = terraformEnvironment(dir, join(engineBin, engine === "opentofu" ? "tofu" : "terraform"), providers);
  const tools = [join(repositoryRoot, "node_modules/.bin"), main.bin, dirname(process.execPath), "/usr/bin", "/bin"];
  return {
    ...env,
    PATH: [...path, env.PATH, ...tools].join(delimiter),
    TSX_TSCONFIG_PATH: join(repositoryRoot, "tsconfig.json"),
    DISABLE_VERSION_CHECK: "true",
    // Otherwise each run of the program parses all of Node's own root certificates, and uses none.
    NODE_OPTIONS: "--use-openssl-ca",
  };
}

/** Laid over that environment, this takes back the short cuts that users do not have. */
export const NO_SHORT_CUTS = { NODE_OPTIONS: undefined, ...mapValues(SHORT_CUTS, () => undefined) };

/** Has the project in `dir` run the pinned providers, or the newest that conda-forge has. */
export async function mirrorProviders(dir: string, set: string): Promise<void> {
  for (const provider of await providersOf(set)) addToMirror(provider, dir);
}

async function providersOf(set: string) {
  const environment = { pinned: "main", newest: "newest-providers" }[set];
  if (!environment) throw new Error(`SANDBOX_PROVIDERS is "${set}". Use pinned or newest.`);
  const tools = await toolchain(environment);
  // conda-forge may lack the version that the bindings pin.
  return readdirSync(join(tools.prefix, "plugins/registry.terraform.io/hashicorp")).map((name) => {
    const bindings = join(repositoryRoot, `node_modules/@cdktf/provider-${name}/package.json`);
    const alsoAs = existsSync(bindings) ? JSON.parse(readFileSync(bindings, "utf8")).cdktf.provider.version : undefined;
    return { name, toolchain: tools, alsoAs };
  });
}
