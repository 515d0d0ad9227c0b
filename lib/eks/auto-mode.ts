import type { EksClusterConfig } from "@cdktf/provider-aws/lib/eks-cluster";
import { Construct } from "constructs";
import { EksClusterProps } from "./cluster-props";
import { createInstanceRole } from "./node-role";
import { Role } from "./role";
import { EksRights, IEksCluster } from "./types";

export const BUILT_IN_POOLS = ["general-purpose", "system"];

/** What lets EKS launch nodes, and make volumes and load balancers, as the cluster's role. */
export function autoModePermissions(): EksRights {
  const managedPolicyNames = ["Compute", "BlockStorage", "LoadBalancing", "Networking"].map(
    (part) => `AmazonEKS${part}Policy`,
  );
  // Those policies allow no tags but EKS's own. These allow any, on what is created with this cluster's name.
  const ours = {
    StringEquals: { "aws:RequestTag/eks:eks-cluster-name": ["${aws:PrincipalTag/eks:eks-cluster-name}"] },
  };
  const created = {
    ec2: ["Fleet", "LaunchTemplate", "NetworkInterface", "SecurityGroup", "Snapshot", "Volume"],
    elasticloadbalancing: ["Listener", "LoadBalancer", "Rule", "TargetGroup"],
  };
  const actions = Object.entries(created).flatMap(([service, kinds]) =>
    kinds.map((kind) => `${service}:Create${kind}`),
  );
  return {
    managedPolicyNames,
    statements: [{ actions: [...actions, "ec2:RunInstances"], resources: ["*"], conditions: ours }],
  };
}

export function createAutoModeRole(
  scope: Construct,
  id: string,
  cluster: IEksCluster,
  purpose: string,
  more: EksRights | undefined,
): Role {
  const managedPolicyNames = ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"];
  return createInstanceRole(scope, id, cluster, purpose, { managedPolicyNames }, more);
}

/** Two of the three switches, which must agree. The third is in the network's block. */
export function autoModeSettings(
  props: EksClusterProps,
  role: Role,
): Pick<EksClusterConfig, "computeConfig" | "storageConfig"> {
  const nodePools = props.autoModeNodePools ?? BUILT_IN_POOLS;
  // EKS takes a role only together with a built-in pool.
  const nodeRoleArn = nodePools.length > 0 ? role.resource.arn : undefined;
  return {
    computeConfig: { enabled: true, nodePools, nodeRoleArn },
    storageConfig: { blockStorage: { enabled: true } },
  };
}
