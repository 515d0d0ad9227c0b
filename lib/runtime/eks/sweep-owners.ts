/** Decides what a cluster left behind. Whatever is in doubt is somebody else's. */

export type Tags = readonly { readonly Key: string; readonly Value?: string }[];

export interface NetworkInterface {
  readonly NetworkInterfaceId: string;
  readonly VpcId?: string;
  readonly Status?: string;
  readonly Description?: string;
  readonly TagSet?: Tags;
  readonly Groups?: readonly { readonly GroupId: string }[];
  readonly Attachment?: { readonly InstanceId?: string };
}

export interface SecurityGroup {
  readonly GroupId: string;
  readonly GroupName: string;
  readonly VpcId?: string;
  readonly Description?: string;
  readonly Tags?: Tags;
}

export interface VpcEndpoint {
  readonly VpcEndpointId: string;
  readonly VpcId?: string;
  readonly ServiceName: string;
  readonly State: string;
  readonly Tags?: Tags;
}

export interface RouteTable {
  readonly RouteTableId: string;
  readonly VpcId?: string;
  readonly Tags?: Tags;
  readonly Associations?: readonly unknown[];
  readonly PropagatingVgws?: readonly unknown[];
  readonly Routes?: readonly { readonly GatewayId?: string }[];
}

interface Owner {
  readonly clusterName: string;
  readonly vpcId: string;
}

export function tag(tags: Tags | undefined, key: string): string | undefined {
  return tags?.find(({ Key }) => Key === key)?.Value;
}

export function tagMap(tags: Tags = []): Record<string, string> {
  return Object.fromEntries(tags.map(({ Key, Value = "" }) => [Key, Value]));
}

/** The group that EKS made. Only AWS can set a tag that starts with `aws:`. */
export function isClusterGroup(group: SecurityGroup, { clusterName, vpcId }: Owner): boolean {
  return group.VpcId === vpcId && tag(group.Tags, "aws:eks:cluster-name") === clusterName;
}

/** A group that the AWS Load Balancer Controller or Auto Mode's made, and not one that a user tagged for it. */
export function isBalancerGroup(group: SecurityGroup, { clusterName, vpcId }: Owner): boolean {
  const generated = group.GroupName.startsWith("k8s-") && (group.Description ?? "").startsWith("[k8s] ");
  const owner = tag(group.Tags, "elbv2.k8s.aws/cluster") ?? tag(group.Tags, "eks:eks-cluster-name");
  return group.VpcId === vpcId && generated && owner === clusterName;
}

/** The group that GuardDuty's Runtime Monitoring adds to each VPC that it watches. */
export function isGuardDutyGroup({ VpcId, GroupName, Tags }: SecurityGroup, { vpcId }: Owner): boolean {
  const named = GroupName === `GuardDutyManagedSecurityGroup-${vpcId}`;
  return VpcId === vpcId && named && tag(Tags, "GuardDutyManaged") === "true";
}

/** An endpoint that the user made for GuardDuty lacks the tag. */
export function isGuardDutyEndpoint({ VpcId, ServiceName, Tags }: VpcEndpoint, { vpcId }: Owner): boolean {
  return VpcId === vpcId && /\.guardduty-data(-fips)?$/.test(ServiceName) && tag(Tags, "GuardDutyManaged") === "true";
}

/** Whether it belongs to what GuardDuty watches: an instance, an ECS task or another cluster. */
export function isMonitored({ Attachment, Description = "" }: NetworkInterface): boolean {
  return Attachment?.InstanceId !== undefined || /^(Amazon EKS |arn:[\w-]+:ecs:)/.test(Description);
}

/** Each maker has its own description, and its own way to name the cluster. Both must fit. */
export function isOwnInterface(eni: NetworkInterface, owner: Owner, clusterGroupIds: readonly string[]): boolean {
  const { Description: description = "", TagSet: tags, Groups: groups = [] } = eni;
  const { clusterName, vpcId } = owner;
  if (eni.VpcId !== vpcId) return false;
  const inClusterGroup = groups.some(({ GroupId }) => clusterGroupIds.includes(GroupId));
  const named = tag(tags, "cluster.k8s.amazonaws.com/name");
  if (named !== undefined && named !== clusterName) return false;

  if (description.startsWith("aws-K8S-i-")) {
    // The VPC CNI names the cluster only where CLUSTER_NAME is set.
    return named === clusterName || (inClusterGroup && tag(tags, "node.k8s.amazonaws.com/instance_id") !== undefined);
  }
  if (description.startsWith("Cilium-CNI (")) return tag(tags, "io.cilium/cluster-name") === clusterName;
  if (/^aws-k8s-(trunk|branch)-eni$/.test(description)) {
    return named === clusterName || tag(tags, `kubernetes.io/cluster/${clusterName}`) === "owned";
  }
  return description === `Amazon EKS ${clusterName}` && inClusterGroup;
}

/** Named as the library names its own, and as empty as when it was created. A main table has an association. */
export function isEmptyOwnTable(table: RouteTable, { clusterName, vpcId }: Owner): boolean {
  const { Associations = [], PropagatingVgws = [], Routes = [] } = table;
  const name = tag(table.Tags, "Name") ?? "";
  const named = name.startsWith(clusterName) && /^-(public|private-\d+)$/.test(name.slice(clusterName.length));
  const empty = Associations.length + PropagatingVgws.length === 0 && Routes.every((to) => to.GatewayId === "local");
  return table.VpcId === vpcId && named && empty;
}

/** The instance that an interface is attached to, or was made for. */
export function instanceOf(eni: NetworkInterface): string | undefined {
  return eni.Attachment?.InstanceId ?? /^(?:aws-K8S-|Cilium-CNI \()(i-[0-9a-f]+)/.exec(eni.Description ?? "")?.[1];
}
