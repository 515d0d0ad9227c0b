import { AwsProvider, type AwsProviderConfig } from "@cdktf/provider-aws/lib/provider";
import { type App, TerraformStack, Testing } from "cdktf";
import type { IConstruct } from "constructs";
import { EksCluster, type EksClusterProps } from "../../lib/eks";

export const ROLE_ARN = "arn:aws:iam::111122223333:role/ci";
export const NETWORK = { vpcId: "vpc-1", subnetIds: ["subnet-1", "subnet-2"] };

export function awsStack(app: App = Testing.app(), id = "main", provider: AwsProviderConfig = {}): TerraformStack {
  const stack = new TerraformStack(app, id);
  new AwsProvider(stack, "aws", { region: "eu-west-1", ...provider });
  return stack;
}

/** With no node group. */
export function bareEks(props: Partial<EksClusterProps> = {}, stack = awsStack(), id = "eks"): EksCluster {
  return new EksCluster(stack, id, { name: "demo", version: "1.35", ...props });
}

export function eks(...args: Parameters<typeof bareEks>): EksCluster {
  const cluster = bareEks(...args);
  cluster.addNodeGroup("general");
  return cluster;
}

export function twoStackEks(props: Partial<EksClusterProps> = {}): EksCluster {
  const app = Testing.app();
  return eks({ bootstrapStack: awsStack(app, "bootstrap"), ...props }, awsStack(app, "infra"));
}

/** The synthesized JSON of a construct's stack, after its validations. */
export function synth(construct: IConstruct): any {
  return JSON.parse(Testing.synth(TerraformStack.of(construct), true));
}

/** The resources of one type whose name holds `part`, each with its `address`. */
export function resources(config: any, type: string, part = ""): any[] {
  const entries = Object.entries<any>(config.resource?.[type] ?? {}).filter(([name]) => name.includes(part));
  return entries.map(([name, resource]) => ({ ...resource, address: `${type}.${name}` }));
}
