// Generates bindings from the providers' schemas with cdktn's generator, as `cdktn get` does, and compiles them.
import { readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { root, run } from "../setup.mjs";

const require = createRequire(import.meta.url);

/** Has the generator run the toolchain's Terraform on the toolchain's providers. It reads these as it loads. */
function useToolchain(toolchain, work) {
  const config = join(work, "mirror.tfrc");
  const path = JSON.stringify(join(toolchain, "plugins"));
  writeFileSync(config, `provider_installation {\n  filesystem_mirror {\n    path = ${path}\n  }\n}\n`);
  process.env.TF_CLI_CONFIG_FILE = config;
  process.env.TERRAFORM_BINARY_NAME = join(toolchain, "bin/terraform");
  process.env.CHECKPOINT_DISABLE = "1";
}

/** Leaves only the resources and data sources behind `modules`, because a whole provider takes minutes to compile. */
function prune(schema, name, modules) {
  const keep = (types, prefix) =>
    Object.fromEntries(
      Object.entries(types ?? {}).filter(([type]) => modules.includes(`${name}/${prefix(type).replaceAll("_", "-")}`)),
    );
  for (const provider of Object.values(schema.provider_schemas)) {
    provider.resource_schemas = keep(provider.resource_schemas, (type) => type.slice(name.length + 1));
    provider.data_source_schemas = keep(provider.data_source_schemas, (type) => `data_${type}`);
    provider.ephemeral_resource_schemas = {};
  }
  return schema;
}

/** Writes `modules`, such as `helm/release`, to `outDir`. `work` is an empty folder from which cdktn resolves. */
export async function generateBindings({ modules, toolchain, work, outDir }) {
  useToolchain(toolchain, work);
  const { CodeMaker, TerraformProviderConstraint, TerraformProviderGenerator } = require("@cdktn/provider-generator");
  const { readSchema } = require("@cdktn/provider-schema");

  const code = new CodeMaker();
  for (const name of new Set(modules.map((module) => module.split("/")[0]))) {
    const [version] = readdirSync(join(toolchain, "plugins/registry.terraform.io/hashicorp", name));
    const constraint = new TerraformProviderConstraint(`hashicorp/${name}@${version}`);
    const { providerSchema } = await readSchema([constraint]);
    new TerraformProviderGenerator(code, prune(providerSchema, name, modules)).generate(constraint);
  }
  await code.save(work);

  const compilerOptions = { noEmit: false, declaration: true, noImplicitOverride: false, rootDir: "providers", outDir };
  const include = ["providers/*/*/**/*.ts"];
  const project = join(work, "tsconfig.json");
  writeFileSync(project, JSON.stringify({ extends: join(root, "tsconfig.json"), compilerOptions, include }));
  if (run(process.execPath, ["node_modules/typescript/bin/tsc", "-p", project]) !== 0) {
    throw new Error("The generated bindings do not compile.");
  }
}
