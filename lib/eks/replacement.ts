import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { guardReplacement } from "../steps/replacement";
import { EksClusterProps } from "./cluster-props";

/** Refuses a plan that replaces the cluster under the same name. */
export function guardCluster(scope: Construct, cluster: TerraformResource, props: EksClusterProps): void {
  const { name, allowReplacement, serviceCidr, clusterRoleArn, network, existingNetwork } = props;
  const causes = {
    serviceCidr,
    clusterRoleArn,
    "network.cidr": network?.cidr,
    "existingNetwork.vpcId": existingNetwork?.vpcId,
  };
  guardReplacement(scope, cluster, { name, allowReplacement, causes });
}
