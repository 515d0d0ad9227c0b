import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EksCluster } from "@cdktf/provider-aws/lib/eks-cluster";
import { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformStack } from "cdktf";
import { ClusterConnection, ExistingCluster } from "cdktf-kube-lifecycle";
import { Construct } from "constructs";
import { run } from "../../lib/cli/run";

const root = mkdtempSync(join(tmpdir(), "inspect-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** An empty project folder, removed when the test file ends. */
export const newFolder = () => mkdtempSync(join(root, "project-"));

export function newApp({ skipValidation = false } = {}) {
  const dir = newFolder();
  const context = { cdktfJsonPath: join(dir, "cdktf.json") };
  const app = new App({ outdir: join(dir, "cdktf.out"), context, skipValidation, stackTraces: false });
  return { app, dir, stack: new TerraformStack(app, "s"), cli: (...args: string[]) => run(args, dir) };
}

/** Synthesizes an app and gives what `kube-lifecycle check` finds in it, as "<severity> <trap> <path>". */
export function check(build: (stack: TerraformStack, app: App) => unknown): string[] {
  // CDKTF's validation of an import block runs Terraform.
  const { app, stack, cli } = newApp({ skipValidation: true });
  build(stack, app);
  app.synth();
  const { stdout, exitCode } = cli("check", "--format", "json");
  const open = JSON.parse(stdout).findings.filter((finding: any) => !finding.accepted);
  expect(exitCode).toBe(open.length > 0 ? 1 : 0);
  return open.map(({ severity, trap, path }: any) => `${severity} ${trap} ${path}`);
}

/** These helpers write stacks as someone would who does not use the library. */
export function plainCluster(stack: TerraformStack, id = "eks", config: object = {}) {
  if (!stack.node.tryFindChild("aws")) new AwsProvider(stack, "aws", { region: "eu-west-1" });
  return new EksCluster(stack, id, { name: id, roleArn: "arn:cluster", vpcConfig: { subnetIds: [] }, ...config });
}

export function plainNodes(scope: Construct, clusterName: string, config: object = {}) {
  const scalingConfig = { minSize: 1, maxSize: 1, desiredSize: 1 };
  return new EksNodeGroup(scope, "nodes", {
    clusterName,
    nodeRoleArn: "arn:nodes",
    subnetIds: [],
    scalingConfig,
    ...config,
  });
}

export function plainProviders(stack: TerraformStack, host: string, config: object = {}) {
  return {
    kubernetes: new KubernetesProvider(stack, "kubernetes", { host, ...config }),
    helm: new HelmProvider(stack, "helm", { kubernetes: { host, ...config } }),
  };
}

/** A cluster of the library that needs no cloud and no file. */
export function existingCluster(scope: Construct, id = "cluster", props: object = {}) {
  const connection = ClusterConnection.fromExec({ host: `https://${id}.example.com`, exec: { command: "login" } });
  return new ExistingCluster(scope, id, { connection, ...props });
}

export const anyChart = { chart: "oci://registry.example.com/app" };
