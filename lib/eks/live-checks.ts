/** Refuses plans by comparing them with the cluster that is deployed, as a condition cannot see the state before. */
import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { DataAwsEksClusters } from "@cdktf/provider-aws/lib/data-aws-eks-clusters";
import type { EksCluster as ClusterResource } from "@cdktf/provider-aws/lib/eks-cluster";
import { Lazy } from "cdktf";
import { Construct } from "constructs";
import { beforeWiring } from "../model/late";
import { requireAfterPlan } from "../terraform/conditions";
import { addressOf } from "../terraform/elements";
import { valueReferences } from "../terraform/references";
import { hcl, raw } from "../terraform/text";
import { isKnown } from "../util/errors";
import { resolveNow } from "../util/tokens";
import { EksClusterProps } from "./cluster-props";

export function compareWithLive(scope: Construct, resource: ClusterResource, props: EksClusterProps): void {
  if (isKnown(props.name)) return compare(scope, resource, props, props.name);
  beforeWiring(scope, () => {
    if (isKnownAtPlan(scope, props.name)) compare(scope, resource, props, hcl`nonsensitive(sensitive(${props.name}))`);
  });
}

/** Any other name could make the lookup's `for_each` fail the first deploy. */
function isKnownAtPlan(scope: Construct, name: string): boolean {
  const references = valueReferences(resolveNow(scope, name));
  return references.length > 0 && references.every(([root]) => root === "var" || root === "terraform");
}

function compare(scope: Construct, resource: ClusterResource, props: EksClusterProps, name: string): void {
  const { provider } = props;
  const { names } = new DataAwsEksClusters(scope, "clusters", { provider });
  // The lookup fails for a cluster that is not there.
  const lookup = new DataAwsEksCluster(scope, "live", { provider, name: raw("each.key") });
  lookup.addOverride("for_each", hcl`setintersection(${names}, [${name}])`);
  const live = Lazy.stringValue({ produce: () => raw(addressOf(lookup)) });
  const refuseUnless = (holds: string, problem: string, remedy: string): void =>
    requireAfterPlan(resource, scope, hcl`alltrue([for live in ${live} : ${raw(holds)}])`, problem, remedy);

  refuseUnless(
    'contains([0, 1], split(".", self.version)[1] - split(".", live.version)[1])',
    "version is neither the cluster's present one nor the next, and EKS upgrades by one minor version at a time.",
    "Deploy each version in turn. If EKS has upgraded the cluster itself, set version to what it runs now.",
  );
  if (props.autoMode && props.bootstrapSelfManagedAddons) {
    const problem = "EKS cannot create a cluster with both autoMode and bootstrapSelfManagedAddons.";
    const remedy = "Remove bootstrapSelfManagedAddons. It is only for a cluster that was deployed without Auto Mode.";
    requireAfterPlan(resource, scope, hcl`length(${live}) > 0`, problem, remedy);
  }
  if (props.publicAccessCidrs === undefined && props.publicEndpoint !== false) {
    const isOpen = (cluster: string): string =>
      `(${cluster}.vpc_config[0].endpoint_public_access && ` +
      `try(contains(${cluster}.vpc_config[0].public_access_cidrs, "0.0.0.0/0"), false))`;
    refuseUnless(
      `${isOpen("live")} || !${isOpen("self")}`,
      "The cluster's API is private or restricted, and this plan would open it to the internet.",
      'Set publicEndpoint: false or publicAccessCidrs to what it has. To open it, set publicAccessCidrs: ["0.0.0.0/0"].',
    );
  }
  if (props.controlPlaneSecurityGroupIds === undefined) {
    refuseUnless(
      "try(length(self.vpc_config[0].security_group_ids), 0) > 0 || length(live.vpc_config[0].security_group_ids) == 0",
      "The control plane has security groups that this plan would take off it.",
      "Name them in controlPlaneSecurityGroupIds. To take them off, give an empty list.",
    );
  }
}
