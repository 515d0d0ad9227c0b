import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { Release } from "@cdktf/provider-helm/lib/release";
import { TerraformStack } from "cdktf";
import { readAssembly } from "../../lib/inspect/assembly";
import { buildGraph } from "../../lib/inspect/graph";
import { Stack } from "../../lib/inspect/model";
import { walk } from "../../lib/inspect/reach";
import { examples } from "../../scripts/examples";
import { Project, ProjectOptions } from "../sandbox";

/** Terraform prints the resources of a module one by one, where our graph has the module as a whole. */
const blockOf = (address: string) => /^module\.[\w-]+/.exec(address)?.[0] ?? address;

/** Every pair "a after b" that the edges of `terraform graph` imply. */
function terraformOrder(dot: string) {
  const needs = new Map<string, string[]>();
  for (const [, from, to] of dot.matchAll(/^\s*"(.+?)" -> "(.+?)";/gm))
    needs.set(from, [...(needs.get(from) ?? []), to]);
  const pairs = [...needs.keys()].flatMap((from) => {
    const found = new Set(needs.get(from));
    for (const address of found) for (const next of needs.get(address) ?? []) found.add(next);
    return [...found].map((to) => `${blockOf(from)} after ${blockOf(to)}`);
  });
  return new Set(pairs);
}

function ourOrder(stack: Stack) {
  const kinds = ["resource", "data", "ephemeral", "module"];
  const blocks = [...stack.blocks.values()].filter((block) => kinds.includes(block.kind));
  const pairs = blocks.flatMap((from) => {
    const found = walk([from], "needs", (edge) => edge.to.stack === stack);
    return blocks.filter((to) => found.has(to)).map((to) => `${from.address} after ${to.address}`);
  });
  return new Set(pairs);
}

/** Validates each stack, compares the two orders, and gives the pairs that they agree on. */
async function validateAndCompare(options: ProjectOptions) {
  const project = await Project.create(options);
  try {
    const agreed: string[] = [];
    for (const stack of buildGraph(readAssembly(project.outdir)).stacks) {
      await project.stack(stack.name).validate();
      const [ours, theirs] = [ourOrder(stack), terraformOrder(await project.stack(stack.name).graph())];
      const missed = [...theirs].filter((pair) => !ours.has(pair));
      const invented = [...ours].filter((pair) => !theirs.has(pair));
      expect({ stack: stack.name, missed, invented }).toEqual({ stack: stack.name, missed: [], invented: [] });
      agreed.push(...ours);
    }
    return agreed;
  } finally {
    await project.stop();
  }
}

test.each(examples)("$name is valid Terraform, and our graph orders it as Terraform's does", async ({ build }) => {
  expect(await validateAndCompare({ build })).not.toEqual([]);
});

test("the two graphs also agree on syntax that no example has", async () => {
  const id = "terraform_data.first.id";
  const real = {
    directive: { input: `%{ if ${id} != "" }x%{ endif }` },
    nested: { input: `\${upper("} \\" \${${id}}")}` },
    heredoc: { input: `\${upper(<<-END\n  " \${${id}}\n  END\n)}` },
    key: { input: { [`\${${id}}`]: 1 } },
    prefixed: { input: `\${resource.${id}}` },
    local: { input: "${local.second}" },
    module: { input: "${module.child.out}" },
    replaced: { lifecycle: { replace_triggered_by: [id] } },
    checked: { lifecycle: { precondition: [{ condition: `\${${id} != ""}`, error_message: "No ID." }] } },
    provisioned: { provisioner: [{ "local-exec": { command: `echo \${${id}}` } }] },
    imported: {},
  };
  const text = {
    plain: { input: id },
    escaped: { input: `$\${${id}} $$\${${id}} %%{ if ${id} }` },
    literal: { input: `\${upper("${id} $\${${id}}")}` },
    commented: { input: `\${1 /* ${id} */ # ${id}\n}`, "//": `\${${id}}` },
    attribute: { input: `\${try({}.${id}, 1)}` },
  };
  const agreed = await validateAndCompare({
    files: {
      "child/main.tf":
        'variable "in" {}\nresource "terraform_data" "x" { input = var.in }\noutput "out" { value = terraform_data.x.id }\n',
    },
    build: (app) => {
      const stack = new TerraformStack(app, "syntax");
      stack.addOverride("resource.terraform_data", { first: {}, ...real, ...text });
      stack.addOverride("locals", { first: `\${${id}}`, second: ["${local.first}"] });
      stack.addOverride("module.child", { source: "../../../child", in: `\${${id}}` });
      stack.addOverride("import", [{ to: "terraform_data.imported", id: `\${${id}}` }]);
      new HelmProvider(stack, "helm", { kubernetes: { host: `\${${id}}` } });
      new Release(stack, "provided", { name: "a", chart: "a" });
    },
  });
  const waiting = agreed
    .filter((pair) => pair.endsWith(" after terraform_data.first"))
    .map((pair) => pair.split(/[. ]/)[1]);
  expect(waiting.sort()).toEqual([...Object.keys(real), "child", "provided"].sort());
});
