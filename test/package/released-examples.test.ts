import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { TerraformStack, Testing } from "cdktf";
import { memoize } from "es-toolkit";
import ts from "typescript";
import { type Configs, snapshotOf } from "../examples/snapshot";
import { newFolder } from "../inspect/support";
import { changedArguments } from "./changed-arguments";

// The examples as they were released, on today's library. They are compared with what the release synthesized, which
// shows intent. upgrade-eks.test.ts upgrades eks-two-stacks for real, and the other upgrade scenarios apps of their own.

const RELEASE = "99acdea";
const repository = join(__dirname, "../..");
/** The changelog's steps that these examples need. */
const STEPS = [["authorizedIpRanges", "publicAccessCidrs"]];
/** The library's own steps and records, which hold nothing. One that leaves the code runs no provisioner. */
const OWN = /^terraform_data\.|^kubernetes_config_map_v1\.\S*_ledger_|^kubernetes_annotations\.\S*_marker_seal_/;
/** What an upgrade may change. By the providers' source, none of their arguments here forces a new resource. */
const IN_PLACE: Record<string, string> = {
  "aws_eks_addon.addon_version": "It keeps the version that is installed.",
  "aws_eks_cluster.deletion_protection": "Unless the app sets it, it is left as it is.",
  "aws_eks_cluster.enabled_cluster_log_types": "It keeps the types that others have added.",
  "aws_eks_cluster.upgrade_policy.support_type": "Unless the app sets it, it is left as it is.",
  "aws_eks_cluster.vpc_config.public_access_cidrs": "It has ::/0 too where the endpoint has an IPv6 address.",
  "azurerm_kubernetes_cluster.kubernetes_version": "It keeps an automatic patch.",
  "azurerm_kubernetes_cluster.default_node_pool.orchestrator_version": "It keeps an automatic patch.",
  "azurerm_kubernetes_cluster_node_pool.orchestrator_version": "It keeps an automatic patch.",
  "helm_release.disable_openapi_validation": "The post-renderer validates.",
  "helm_release.metadata": "It is only marked as sensitive.",
  "helm_release.postrender.args": "They name the code that a revision is made from.",
  "helm_release.values": "The changelog has the controllers' new values.",
  "kubernetes_annotations.count":
    "It is 1 for a cluster that was there before, and Terraform moves the resource to [0].",
  "null_resource.triggers.ca": "A file in UTF-8 reads as it did.",
  "null_resource.triggers.host": "A kubeconfig's host is the same, but is read through a data source.",
};

const folder = newFolder();
const archive = join(folder, "release.tar");
execFileSync("git", ["archive", "-o", archive, RELEASE, "examples", "test/examples/snapshots"], { cwd: repository });
execFileSync("tar", ["-xf", archive], { cwd: folder });
symlinkSync(join(repository, "node_modules"), join(folder, "node_modules"));

const names = readdirSync(join(folder, "examples")).flatMap((file) => /^(.*)\.ts$/.exec(file)?.[1] ?? []);
const fileOf = (name: string) => join(folder, "examples", `${name}.ts`);
for (const file of names.map(fileOf)) {
  writeFileSync(
    file,
    STEPS.reduce((code, [from, to]) => code.replaceAll(from, to), readFileSync(file, "utf8")),
  );
}

test("the changelog has each step", () => {
  const lines = readFileSync(join(repository, "CHANGELOG.md"), "utf8").split("\n");
  for (const [from, to] of STEPS) expect(lines).toContainEqual(expect.stringMatching(`\`${from}\`.*\`${to}\``));
});

test("they type-check", () => {
  const { config } = ts.readConfigFile(join(repository, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, repository);
  const host = { ...ts.createCompilerHost(options), jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  const program = ts.createProgram(names.map(fileOf), options, host);
  const theirs = program.getSourceFiles().filter(({ fileName }) => fileName.includes(join(folder, "examples")));

  const errors = theirs.flatMap((file) =>
    program
      .getSemanticDiagnostics(file)
      .map(
        ({ messageText }) => `${relative(folder, file.fileName)}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
      ),
  );

  expect(theirs.length).toBeGreaterThanOrEqual(22);
  expect(errors).toEqual([]);
});

const releasedConfigs = (name: string) => snapshotOf(name, folder);

const todaysConfigs = memoize((name: string): Configs => {
  const app = Testing.app({ context: { cdktfJsonPath: join(repository, "cdktf.json") } });
  require(fileOf(name)).build(app);
  const stacks = app.node.children.filter(TerraformStack.isStack);
  return Object.fromEntries(stacks.map((stack) => [stack.node.id, JSON.parse(Testing.synth(stack))]));
});

/** Such as "aws_eks_addon.addon_version". */
function changesIn(name: string, before = releasedConfigs(name)): string[] {
  const changes = Object.entries(before).flatMap(([stack, { resource }]) =>
    Object.entries<object>(resource).flatMap(([type, blocks]) =>
      Object.keys(blocks)
        .filter((id) => !OWN.test(`${type}.${id}`))
        .flatMap((id) => changedArguments(before, todaysConfigs(name), stack, `${type}.${id}`))
        .map((argument) => `${type}.${argument}`),
    ),
  );
  return [...new Set(changes)];
}

describe.each(names)("%s", (name) => {
  // State names each resource's provider, and cannot be applied without that alias.
  test("still has each provider that it had", () => {
    const providersIn = (configs: Configs) =>
      Object.entries(configs).flatMap(([stack, { provider }]) =>
        Object.entries<any[]>(provider).flatMap(([type, all]) => all.map(({ alias }) => `${stack} ${type} ${alias}`)),
      );
    const before = providersIn(releasedConfigs(name));
    expect(before).not.toEqual([]);
    expect(providersIn(todaysConfigs(name))).toEqual(expect.arrayContaining(before));
  });

  test("still has each resource, and changes only what can change in place", () => {
    expect(changesIn(name).filter((change) => !(change in IN_PLACE))).toEqual([]);
  });
});

test("each change on the list happens", () => {
  expect(names.flatMap((name) => changesIn(name))).toEqual(expect.arrayContaining(Object.keys(IN_PLACE)));
});

test("control: a lost resource, another value and another output of the first stack are all noticed", () => {
  const before = releasedConfigs("eks-two-stacks");
  const { resource, output } = before["eks-infra"];
  resource.aws_eip.lost = {};
  Object.values<any>(resource.aws_vpc)[0].cidr_block = "10.7.0.0/16";
  for (const name of Object.keys(output)) if (name.includes("node-role")) output[name].value = "another";

  expect(changesIn("eks-two-stacks", before)).toEqual(
    expect.arrayContaining(["aws_eip.gone", "aws_vpc.cidr_block", "aws_eks_node_group.node_role_arn"]),
  );
});
