import type { Construct } from "constructs";
import { HelmChart } from "../../../lib";
import { EksCluster, type EksClusterProps, type EksNodeGroupOptions } from "../../../lib/eks";

/** Builds what a public example sets out to show, with typed props alone. */
export type Port = (scope: Construct) => unknown;

export const ROLE = "arn:aws:iam::111122223333:role/example";
export const POLICY = "arn:aws:iam::111122223333:policy/example";
export const KEY = "arn:aws:kms:eu-west-1:111122223333:key/example";

export function bare(scope: Construct, props: Partial<EksClusterProps> = {}, id = "eks"): EksCluster {
  return new EksCluster(scope, id, {
    name: `${scope.node.id}-${id}`,
    version: "1.35",
    network: { natGateways: 1 },
    ...props,
  });
}

export function withNodes(
  scope: Construct,
  props: Partial<EksClusterProps> = {},
  group: EksNodeGroupOptions = {},
  id = "eks",
): EksCluster {
  const cluster = bare(scope, props, id);
  cluster.addNodeGroup("initial", { instanceTypes: ["m5.large"], minSize: 1, maxSize: 5, desiredSize: 2, ...group });
  return cluster;
}

/** Which chart it is makes no difference to the cluster. */
export function install(cluster: EksCluster, ...names: string[]): void {
  for (const name of names) {
    new HelmChart(cluster.node.scope!, name, {
      cluster,
      name,
      namespace: name,
      chart: `oci://charts.example.com/${name}`,
      version: "1.0.0",
    });
  }
}
