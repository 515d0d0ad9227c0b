import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ConfigMap } from "@cdktf/provider-kubernetes/lib/config-map";
import { App, TerraformDataSource, TerraformResource, TerraformStack, Testing } from "cdktf";
import { ClusterConnection, ExistingCluster } from "cdktf-kube-lifecycle";

const apps: App[] = [];
afterAll(() => apps.forEach((app) => rmSync(app.outdir, { recursive: true, force: true })));

export function newApp(...names: string[]) {
  const app = Testing.app();
  apps.push(app);
  return { app, stacks: names.map((name) => new TerraformStack(app, name)) };
}

export function newCluster(scope, id = "cluster", props = {}) {
  const connection = ClusterConnection.fromExec({ host: "https://api.test:6443", exec: { command: "login" } });
  return new ExistingCluster(scope, id, { connection, ...props });
}

export function setUp(props = {}) {
  const { app, stacks } = newApp("main");
  return { app, stack: stacks[0], cluster: newCluster(stacks[0], "cluster", props) };
}

/** Stands for any cloud's resource or data source. */
export const thing = (scope, id, config = {}) =>
  new TerraformResource(scope, id, { terraformResourceType: "cloud_thing", ...config });
export const lookup = (scope, id) => new TerraformDataSource(scope, id, { terraformResourceType: "cloud_lookup" });
export const configMap = (scope, id, config = {}) => new ConfigMap(scope, id, { metadata: { name: id }, ...config });

export const address = (element) =>
  `${TerraformDataSource.isTerraformDataSource(element) ? "data." : ""}${element.terraformResourceType}.${element.friendlyUniqueId}`;

export const synth = (stack) => JSON.parse(Testing.synth(stack));

/** Through `app.synth()`: each stack's JSON, and the stacks that it depends on. */
export function synthApp(app) {
  app.synth();
  const read = (path) => JSON.parse(readFileSync(join(app.outdir, path), "utf8"));
  const stacks: any[] = Object.values(read("manifest.json").stacks);
  return Object.fromEntries(stacks.map((s) => [s.name, { ...read(s.synthesizedStackPath), after: s.dependencies }]));
}

export function block(json, element) {
  const section = TerraformDataSource.isTerraformDataSource(element) ? json.data : json.resource;
  return section[element.terraformResourceType][element.friendlyUniqueId];
}

export const dependsOn = (json, element) => block(json, element).depends_on ?? [];

/** The library's `terraform_data` whose name has this part. */
export function step(json, part) {
  const found = Object.entries(json.resource.terraform_data ?? {}).filter(([name]) => name.includes(part));
  expect(found.map(([name]) => name)).toHaveLength(1);
  return { address: `terraform_data.${found[0][0]}`, ...(found[0][1] as any) };
}

export const inputOf = (found) => found.provisioner[0]["local-exec"].environment.KUBE_LIFECYCLE_INPUT;
