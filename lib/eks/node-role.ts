import { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import type { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { Construct } from "constructs";
import { requireKnown } from "../util/errors";
import { EksContext } from "./context";
import { Role, trustService } from "./role";
import { EksRights, IEksNodeRole } from "./types";

export function createNodeRole(
  scope: Construct,
  id: string,
  context: EksContext,
  purpose: string,
  rights: EksRights = {},
): Role {
  const { cluster, nodePolicies } = context;
  return new Role(scope, id, {
    ...rights,
    cluster,
    purpose,
    // EC2 is one of the few services whose principal differs by partition.
    trust: trustService(`ec2.${cluster.dnsSuffix}`),
    managedPolicyNames: [...nodePolicies, ...(rights.managedPolicyNames ?? [])],
  });
}

/** A node role, with its resource. */
export interface IEksManagedNodeRole extends IEksNodeRole {
  /** The `aws_iam_role`. */
  readonly resource: IamRole;
}

/** EKS makes the access entry for a managed group's role, but not for nodes that something else launches. */
export class NodeRole extends Construct implements IEksManagedNodeRole {
  public readonly resource: IamRole;
  public readonly roleArn: string;
  public readonly roleName: string;

  constructor(scope: Construct, id: string, context: EksContext, rights: EksRights) {
    super(scope, `node-role-${id}`);
    const { cluster } = context;
    requireKnown(this, "managedPolicyNames", rights.managedPolicyNames);
    const role = createNodeRole(this, "role", context, id, rights);
    this.resource = role.resource;
    this.roleArn = role.resource.arn;
    this.roleName = role.resource.name;
    new EksAccessEntry(this, "entry", {
      provider: cluster.awsProvider,
      tags: cluster.tags,
      clusterName: context.clusterId,
      principalArn: this.roleArn,
      type: "EC2_LINUX",
      dependsOn: role.policies,
    });
    cluster.stages.plugins._default(this);
  }
}
