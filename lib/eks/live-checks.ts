/** Refuses plans by comparing them with the cluster that is deployed, as a condition cannot see the state before. */
import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { DataAwsEksClusters } from "@cdktf/provider-aws/lib/data-aws-eks-clusters";
import type { EksCluster as ClusterResource } from "@cdktf/provider-aws/lib/eks-cluster";
import { Lazy } from "cdktf";
import { Construct } from "constructs";
import { addressOf } from "../terraform/elements";
import { hcl, raw } from "../terraform/text";
import { isKnown } from "../util/errors";
import { EksClusterProps } from "./cluster-props";
import { requireAfterPlan } from "./conditions";

export function compareWithLive(scope: Construct, resource: ClusterResource, props: EksClusterProps): void {
  // A name that is unknown at plan time would make the `for_each` below fail the first deploy.
  if (!isKnown(props.name)) return;
  const { provider } = props;
  const { names } = new DataAwsEksClusters(scope, "clusters", { provider });
  // The lookup fails for a cluster that is not there.
  const lookup = new DataAwsEksCluster(scope, "live", { provider, name: raw("each.key") });
  lookup.addOverride("for_each", hcl`setintersection(${names}, [${props.name}])`);
  const live = Lazy.stringValue({ produce: () => raw(addressOf(lookup)) });
  const require = (holds: string, problem: string, remedy: string): void =>
    requireAfterPlan(resource, scope, hcl`alltrue([for live in ${live} : ${raw(holds)}])`, problem, remedy);

  require('contains([0, 1], split(".", self.version)[1] - split(".", live.version)[1])', "version is neither the cluster's present one nor the next, and EKS upgrades by one minor version at a time.", "Deploy each version in turn. If EKS has upgraded the cluster itself, set version to what it runs now.");
  if (props.publicAccessCidrs === undefined && props.publicEndpoint !== false) {
    const isOpen = (cluster: string): string =>
      `(${cluster}.vpc_config[0].endpoint_public_access && ` +
      `try(contains(${cluster}.vpc_config[0].public_access_cidrs, "0.0.0.0/0"), false))`;
    require(`${isOpen("live")} || !${isOpen("self")}`, "The cluster's API is private or restricted, and this plan would open it to the internet.", 'Set publicEndpoint: false or publicAccessCidrs to what it has. To open it, set publicAccessCidrs: ["0.0.0.0/0"].');
  }
  if (props.controlPlaneSecurityGroupIds === undefined) {
    require("try(length(self.vpc_config[0].security_group_ids), 0) > 0 || length(live.vpc_config[0].security_group_ids) == 0", "The control plane has security groups that this plan would take off it.", "Name them in controlPlaneSecurityGroupIds. To take them off, give an empty list.");
  }
}
