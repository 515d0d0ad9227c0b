import { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { deepText, hcl, mergeMaps } from "../terraform/text";
import { diskDevices } from "./machine";
import { EksNodeGroupOptions } from "./node-group-options";
import { IEksCluster } from "./types";

interface TemplateProps extends EksNodeGroupOptions {
  readonly cluster: IEksCluster;
  readonly groupId: string;
  readonly amiType: string;
  readonly instanceType?: string;
}

/** All that is here can change in place: EKS then starts new nodes before it drains the old ones. */
export function createLaunchTemplate(scope: Construct, props: TemplateProps): LaunchTemplate {
  const { cluster, securityGroupIds, userData } = props;
  const tags = mergeMaps({ Name: `${cluster.clusterName}-${props.groupId}` }, deepText(props.instanceTags));
  return new LaunchTemplate(scope, "template", {
    provider: cluster.awsProvider,
    tags: cluster.tags,
    namePrefix: `eks-${props.groupId}-`,
    instanceType: props.instanceType,
    blockDeviceMappings: diskDevices(props.amiType).map((deviceName, index) => ({
      deviceName,
      ebs: {
        volumeType: "gp3",
        volumeSize: index === 0 ? (props.diskSizeGb ?? 50) : undefined,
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
    // With any group in the template, EKS no longer adds the cluster's.
    vpcSecurityGroupIds:
      securityGroupIds && Token.asList(hcl`concat(${[cluster.clusterSecurityGroupId]}, ${securityGroupIds})`),
    userData: userData && hcl`base64encode(${userData})`,
    tagSpecifications: ["instance", "volume", "network-interface"].map((resourceType) => ({ resourceType, tags })),
  });
}
