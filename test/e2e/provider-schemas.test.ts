import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { examples } from "../../scripts/examples";
import { snapshotOf } from "../examples/snapshot";
import { Project, repositoryRoot } from "../sandbox";
import { mirrorProviders } from "../sandbox/terraform/environment";

// A provider makes a field computed once the cloud fills it in by itself. Users of the pinned provider still see that as
// drift. A schema does not show whether a whole block is computed, nor which differences the provider suppresses.

const CLOUDS = ["aws", "azurerm", "google"];

/** Fields that have become computed, and why they do not drift here although the library leaves them unset. */
const HARMLESS: Record<string, string> = {
  "aws_subnet.ipv6_cidr_block": "AWS fills it in only for a subnet from an IPAM pool, and the library creates none.",
};

/** Whether each field or block is computed, by paths such as `google_container_cluster.node_config.spot`. */
type Fields = Map<string, boolean>;

let pinned: Fields, newest: Fields;
/** Every resource of every example, by type. */
const blocks = new Map<string, any[]>();

/** The resources whose bindings the library imports. */
function usedTypes(): string[] {
  const lib = join(repositoryRoot, "lib");
  const files = readdirSync(lib, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  const imports = new RegExp(`@cdktf/provider-(${CLOUDS.join("|")})/lib/([\\w-]+)`, "g");
  const found = files.flatMap((name) => [...readFileSync(join(lib, name), "utf8").matchAll(imports)]);
  return [...new Set(found.map(([, cloud, module]) => `${cloud}_${module.replaceAll("-", "_")}`))];
}

async function fieldsOf(project: Project, set: string): Promise<Fields> {
  await mirrorProviders(project.dir, set);
  rmSync(join(project.dir, ".terraform.lock.hcl"), { force: true });
  await project.run("terraform", ["init"]);
  await project.run("/bin/sh", ["-c", "terraform providers schema -json > schema.json"]);
  const providers = JSON.parse(readFileSync(join(project.dir, "schema.json"), "utf8")).provider_schemas;
  const schemas = Object.assign({}, ...Object.values<any>(providers).map((one) => one.resource_schemas));
  const fields: Fields = new Map();
  const visit = (path: string, { attributes = {}, block_types: nested = {} }: any) => {
    for (const [name, { optional, computed }] of Object.entries<any>(attributes)) {
      if (optional || !computed) fields.set(`${path}.${name}`, !!computed);
    }
    for (const [name, { block }] of Object.entries<any>(nested)) {
      fields.set(`${path}.${name}`, false);
      visit(`${path}.${name}`, block);
    }
  };
  for (const type of usedTypes()) if (schemas[type]) visit(type, schemas[type].block);
  return fields;
}

const ignoredBy = ({ lifecycle }: any): string[] =>
  [lifecycle?.ignore_changes ?? []].flat().map((path: string) => path.replace(/\[.*?\]/g, ""));

/** Whether some example has the field's block, and neither sets nor ignores the field. */
function isExposed(field: string): boolean {
  const [type, ...names] = field.split(".");
  const isUnset = (value: any, [name, ...rest]: string[]): boolean =>
    rest.length === 0 ? value[name] === undefined : [value[name] ?? []].flat().some((one) => isUnset(one, rest));
  const isIgnored = (block: any) =>
    ignoredBy(block).some((path) => path === "all" || `${names.join(".")}.`.startsWith(`${path}.`));
  return blocks.get(type)?.some((block) => isUnset(block, names) && !isIgnored(block)) ?? true;
}

beforeAll(async () => {
  const providers = Object.fromEntries(CLOUDS.map((name) => [name, { source: `hashicorp/${name}` }]));
  const project = await Project.create({
    files: { "main.tf.json": JSON.stringify({ terraform: { required_providers: providers } }) },
  });
  try {
    // With no constraint, Terraform takes the latest version in the mirror.
    pinned = await fieldsOf(project, "pinned");
    newest = await fieldsOf(project, "newest");
  } finally {
    await project.stop();
  }
  for (const { resource = {} } of examples.flatMap(({ name }) => Object.values(snapshotOf(name)))) {
    for (const [type, named] of Object.entries<any>(resource))
      blocks.set(type, [...(blocks.get(type) ?? []), ...Object.values(named)]);
  }
});

const becameComputed = () =>
  [...pinned].filter(([field, computed]) => !computed && newest.get(field)).map(([field]) => field);

test("control: the comparison finds a field that is known to have become computed", () => {
  expect(becameComputed()).toContain("google_container_cluster.enable_l4_ilb_subsetting");
});

test("each field that has become computed is set, ignored, or listed with a reason", () => {
  expect(becameComputed().filter(isExposed).sort()).toEqual(Object.keys(HARMLESS).sort());
});

test("both versions have every field that is ignored", () => {
  const types = usedTypes().filter((type) => blocks.has(type));
  const ignored = types.flatMap((type) =>
    blocks
      .get(type)!
      .flatMap(ignoredBy)
      .filter((path) => path !== "all")
      .map((path) => `${type}.${path}`),
  );
  expect(ignored.length).toBeGreaterThan(20);
  expect(ignored.filter((field) => !pinned.has(field) || !newest.has(field))).toEqual([]);
});
