import { CloudwatchLogGroup } from "@cdktf/provider-aws/lib/cloudwatch-log-group";
import { EksCluster as ClusterResource } from "@cdktf/provider-aws/lib/eks-cluster";
import { KmsKey } from "@cdktf/provider-aws/lib/kms-key";
import { TerraformResource, Token } from "cdktf";
import { Construct } from "constructs";
import { addLifecycle } from "../terraform/lifecycle";
import { after } from "../terraform/refer";
import { hcl, text } from "../terraform/text";
import { EksClusterProps, EksLogType } from "./cluster-props";
import { loadIngressRule } from "./lazy";
import { markKey } from "./left-overs";
import { Role, trustService } from "./role";
import { IEksCluster } from "./types";

const DEFAULT_LOGS = [EksLogType.API, EksLogType.AUDIT, EksLogType.AUTHENTICATOR];
const KEY_ARN = "encryption_config[0].provider[0].key_arn";

export function createControlPlane(
  scope: Construct,
  cluster: IEksCluster,
  props: EksClusterProps,
  subnetIds: string[],
): ClusterResource {
  const common = { provider: cluster.awsProvider, tags: cluster.tags };
  const { name, publicEndpoint = true, logTypes = DEFAULT_LOGS } = props;
  const createKey = (): KmsKey => {
    const description = `Secrets of EKS cluster ${name}`;
    const key = new KmsKey(scope, "key", { ...common, description, enableKeyRotation: true });
    markKey(cluster, key);
    return key;
  };
  const keyArn = props.kmsKeyArn ?? (props.createKmsKey === false ? undefined : createKey().arn);

  // The check below cannot compare with a key that is yet to be created, and the library's own would be deleted first.
  if (Token.isUnresolved(props.kmsKeyArn)) {
    addLifecycle(new KmsKey(scope, "key", { provider: common.provider, count: 0 }), { preventDestroy: true });
  }

  // Without its policies to the very end, EKS cannot delete the interfaces and the security group that it made.
  const dependsOn: TerraformResource[] = [];
  let roleArn = props.clusterRoleArn;
  if (!roleArn) {
    const role = new Role(scope, "cluster-role", {
      cluster,
      purpose: "cluster",
      trust: trustService("eks.amazonaws.com", "sts:TagSession"),
      managedPolicyNames: ["AmazonEKSClusterPolicy"],
      statements: keyArn
        ? [{ actions: ["kms:Encrypt", "kms:Decrypt", "kms:ListGrants", "kms:DescribeKey"], resources: [keyArn] }]
        : [],
    });
    roleArn = role.resource.arn;
    dependsOn.push(...role.policies);
  }
  // Left to itself, EKS creates a group that keeps its logs for ever and outlives the cluster.
  if (logTypes.length > 0) {
    const retentionInDays = props.logRetentionDays ?? 90;
    dependsOn.push(
      new CloudwatchLogGroup(scope, "logs", { ...common, name: `/aws/eks/${name}/cluster`, retentionInDays }),
    );
  }

  const selfManaged = props.bootstrapSelfManagedAddons ?? true;
  const creatorIsAdmin = props.bootstrapClusterCreatorAdminPermissions ?? false;
  const resource = new ClusterResource(scope, "resource", {
    ...common,
    name,
    version: props.version,
    roleArn,
    vpcConfig: {
      subnetIds,
      endpointPrivateAccess: true,
      endpointPublicAccess: publicEndpoint,
      // Left out, the provider would keep an earlier restriction.
      publicAccessCidrs: publicEndpoint ? (props.publicAccessCidrs ?? ["0.0.0.0/0"]) : undefined,
    },
    kubernetesNetworkConfig: props.serviceCidr ? { serviceIpv4Cidr: props.serviceCidr } : undefined,
    accessConfig: {
      authenticationMode: props.awsAuthConfigMap ? "API_AND_CONFIG_MAP" : "API",
      bootstrapClusterCreatorAdminPermissions: creatorIsAdmin,
    },
    bootstrapSelfManagedAddons: selfManaged,
    encryptionConfig: keyArn ? { resources: ["secrets"], provider: { keyArn } } : undefined,
    enabledClusterLogTypes: logTypes,
    upgradePolicy: { supportType: props.extendedSupport === false ? "STANDARD" : "EXTENDED" },
    deletionProtection: props.deletionProtection ?? false,
  });
  after(dependsOn, resource);

  const creatorFlag = "access_config[0].bootstrap_cluster_creator_admin_permissions";
  refuseChange(
    resource,
    "bootstrapSelfManagedAddons",
    "bootstrap_self_managed_addons",
    hcl`self.bootstrap_self_managed_addons == ${selfManaged}`,
  );
  refuseChange(
    resource,
    "bootstrapClusterCreatorAdminPermissions",
    creatorFlag,
    hcl`(self.access_config[0].bootstrap_cluster_creator_admin_permissions == true) == ${creatorIsAdmin}`,
  );
  // A first key can be added in place. Dropping the library's own would ruin the cluster for good.
  const sameKey = hcl`try(self.encryption_config[0].provider[0].key_arn, "") == ${keyArn ?? ""}`;
  refuseChange(resource, "kmsKeyArn or createKmsKey", keyArn ? KEY_ARN : "encryption_config", sameKey);

  if (props.privateAccessCidrs?.length) {
    const rule = new (loadIngressRule().VpcSecurityGroupIngressRule)(scope, "private-access", {
      ...common,
      securityGroupId: resource.vpcConfig.clusterSecurityGroupId,
      description: "Kubernetes API",
      ipProtocol: "tcp",
      fromPort: 443,
      toPort: 443,
      cidrIpv4: hcl`each.key`,
    });
    rule.addOverride("for_each", hcl`toset(${props.privateAccessCidrs})`);
  }
  return resource;
}

/** Refuses the plan in which a setting that looks harmless would replace the cluster. */
function refuseChange(resource: ClusterResource, prop: string, attribute: string, unchanged: string): void {
  const errorMessage = text(
    `[${resource.node.scope?.node.path}] ${prop} differs from what the cluster has, and EKS cannot change it. ` +
      "Set it back, or see docs/eks.md on replacing the cluster.",
  );
  addLifecycle(resource, { ignoreChanges: [attribute], postcondition: [{ condition: unchanged, errorMessage }] });
}
