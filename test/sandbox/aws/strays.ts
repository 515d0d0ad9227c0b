import { join } from "node:path";
import { type Project, repositoryRoot } from "..";
import type { AwsSandbox } from "../../../lib/rehearsal/sandbox/aws/sandbox";

/** Cuts the stack `app` down to the step `strays` and the resources whose names match, by type. They need no cluster. */
export function deployOnly(project: Project, names: Record<string, RegExp>) {
  const { resource, data, terraform, provider } = project.stack().config;
  const kept = Object.entries({ terraform_data: /strays/, ...names }).map(([type, name]) => {
    const blocks = Object.entries<any>(resource[type]).filter(([key]) => name.test(key));
    const isKept = (entry: string) => entry.split(".")[0] in names;
    const cut = blocks.map(([key, block]) => [key, { ...block, depends_on: block.depends_on?.filter(isKept) }]);
    return [type, Object.fromEntries(cut)];
  });
  const config = {
    terraform: { ...terraform, required_providers: { aws: terraform.required_providers.aws } },
    provider: { aws: provider.aws },
    data: { aws_partition: data.aws_partition },
    resource: Object.fromEntries(kept),
  };
  const write = (content: object) => project.writeFile("cdktf.out/stacks/app/cdk.tf.json", JSON.stringify(content));
  write(config);
  return { config, write };
}

/** Runs the step as a `-replace` would, but leaves it in state with its ID. Returns what it printed. */
export async function runStrays(project: Project, aws: AwsSandbox, id: string, more = {}): Promise<string> {
  const input = { version: 1, cluster: "c", timeoutSeconds: 240, id, clusterName: "demo", aws: { region: aws.region } };
  const program = join(repositoryRoot, "dist/program/kube-lifecycle.cjs");
  const env = { KUBE_LIFECYCLE_INPUT: JSON.stringify({ ...input, deleteLeftOvers: true, ...more }) };
  return (await project.run("node", [program, "eks-strays"], { env })).text;
}
