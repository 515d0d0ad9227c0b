import { LaunchTemplate, LaunchTemplateConfig } from "@cdktf/provider-aws/lib/launch-template";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { deepText, hcl, mergeMaps } from "../terraform/text";
import { EksContext } from "./context";
import { markByName } from "./left-overs";
import { loadInstanceTypeData, loadPlacementGroup } from "./lazy";
import { diskDevices } from "./machine";
import type { Machine } from "./node-checks";
import { userDataOf } from "./user-data";

interface TemplateProps extends Machine {
  readonly groupId: string;
  readonly instanceType?: string;
  /** The labels to register with, where EKS does not make the node join. */
  readonly joinWith?: Record<string, string>;
  /** For instances that EKS does not launch. */
  readonly instanceProfileName?: string;
}

interface Template {
  readonly resource: LaunchTemplate;
  /** All that makes a new version of it, and so rolls the nodes. */
  readonly settings: LaunchTemplateConfig;
}

/** All that is here can change in place: EKS then starts new nodes before it drains the old ones. */
export function createLaunchTemplate(scope: Construct, context: EksContext, props: TemplateProps): Template {
  const { cluster, podNetwork } = context;
  const { groupId, capacityReservation: reservation, efa } = props;
  const own = {
    Name: `${cluster.clusterName}-${groupId}`,
    ...(podNetwork && { "kube-lifecycle/pod-network": podNetwork }),
  };
  const tags = mergeMaps(mergeMaps(deepText(cluster.propagatedTags), own), deepText(props.instanceTags));
  const userData = userDataOf(context, props, props.joinWith);
  const groupIds = securityGroupsOf(context, props);
  const disks = [
    ...diskDevices(props.amiType).map((deviceName, index) => ({
      deviceName,
      sizeGb: index === 0 ? (props.diskSizeGb ?? 50) : undefined,
      snapshotId: undefined,
    })),
    ...(props.extraDisks ?? []),
  ];
  const settings: LaunchTemplateConfig = {
    imageId: props.imageId,
    iamInstanceProfile: props.instanceProfileName ? { name: props.instanceProfileName } : undefined,
    instanceType: props.instanceType,
    blockDeviceMappings: disks.map(({ deviceName, sizeGb, snapshotId }) => ({
      deviceName,
      ebs: {
        volumeType: "gp3",
        volumeSize: sizeGb,
        snapshotId,
        encrypted: "true",
        kmsKeyId: props.diskKmsKeyArn,
        deleteOnTermination: "true",
      },
    })),
    metadataOptions: {
      httpEndpoint: "enabled",
      httpTokens: "required",
      httpPutResponseHopLimit: props.metadataHopLimit ?? 1,
    },
    // EC2 takes security groups either here or on interfaces.
    vpcSecurityGroupIds: efa ? undefined : groupIds,
    userData: userData && hcl`base64encode(${userData})`,
    capacityReservationSpecification: reservation && {
      capacityReservationTarget: {
        capacityReservationId: reservation.id,
        capacityReservationResourceGroupArn: reservation.resourceGroupArn,
      },
    },
    instanceMarketOptions: reservation?.capacityBlock ? { marketType: "capacity-block" } : undefined,
    tagSpecifications: ["instance", "volume", "network-interface"].map((resourceType) => ({ resourceType, tags })),
  };
  const common = { provider: cluster.awsProvider, tags: cluster.tags };
  const resource = new LaunchTemplate(scope, "template", { ...settings, ...common, namePrefix: `eks-${groupId}-` });
  markByName(cluster, resource);
  if (efa) addAdapters(scope, context, resource, props, groupIds);
  return { resource, settings };
}

/** With any group in the template, EKS no longer adds the cluster's. Undefined leaves that to EKS. */
function securityGroupsOf({ cluster, ...context }: EksContext, props: TemplateProps): string[] | undefined {
  const { nodeSecurityGroupIds: common, clusterSecurityGroupId } = cluster;
  const lists = [common, props.securityGroupIds, props.efa ? [context.efaSecurityGroupId()] : undefined];
  const [first, ...rest] = lists.filter((list) => list !== undefined);
  const isAddedByEks = !props.instanceProfileName && common.length === 1 && common[0] === clusterSecurityGroupId;
  if (rest.length === 0) return isAddedByEks ? undefined : common;
  return rest.reduce((all, next) => Token.asList(hcl`concat(${all}, ${next})`), first);
}

function addAdapters(
  scope: Construct,
  { cluster }: EksContext,
  template: LaunchTemplate,
  { instanceType, capacityReservation }: TemplateProps,
  groupIds: string[] | undefined,
): void {
  const provider = cluster.awsProvider;
  const type = new (loadInstanceTypeData().DataAwsEc2InstanceType)(scope, "type", {
    provider,
    instanceType: instanceType!,
  });
  template.addOverride("dynamic.network_interfaces", {
    for_each: hcl`range(${type.maximumNetworkCards})`,
    content: {
      interface_type: "efa",
      network_card_index: "${network_interfaces.value}",
      device_index: "${min(network_interfaces.value, 1)}",
      delete_on_termination: "true",
      security_groups: groupIds,
    },
  });
  // A reservation has its place already, and would not match a launch into another.
  if (capacityReservation) return;
  const { name } = new (loadPlacementGroup().PlacementGroup)(scope, "placement", {
    ...{ provider, tags: cluster.tags, strategy: "cluster" },
    name: `${cluster.clusterName}-${scope.node.scope?.node.id}-${scope.node.id}`,
  });
  template.putPlacement({ groupName: name });
}
