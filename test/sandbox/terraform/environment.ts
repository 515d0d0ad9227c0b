import { readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { toolchain } from "../../../lib/rehearsal/sandbox/support/toolchain";
import { terraformEnvironment } from "../../../lib/rehearsal/sandbox/terraform/environment";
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
  // conda-forge may lack the version that the bindings pin.
  const providers = readdirSync(join(main.prefix, "plugins/registry.terraform.io/hashicorp")).map((name) => {
    const bindings = join(repositoryRoot, `node_modules/@cdktf/provider-${name}/package.json`);
    return { name, toolchain: main, alsoAs: JSON.parse(readFileSync(bindings, "utf8")).cdktf.provider.version };
  });
  const env = terraformEnvironment(dir, join(engineBin, engine === "opentofu" ? "tofu" : "terraform"), providers);
  const tools = [join(repositoryRoot, "node_modules/.bin"), main.bin, dirname(process.execPath), "/usr/bin", "/bin"];
  return {
    ...env,
    PATH: [...path, env.PATH, ...tools].join(delimiter),
    TSX_TSCONFIG_PATH: join(repositoryRoot, "tsconfig.json"),
    DISABLE_VERSION_CHECK: "true",
  };
}
