import { Construct } from "constructs";
import { Chain } from "../model/chain";
import { Segment } from "../model/segment";
import { AwsCliInput } from "../protocol/eks-input";
import { HandOverDeclared } from "../protocol/eks-node-input";
import { Marker } from "../steps/marker";
import { ProgramStep } from "../steps/step";
import { keepFirstInput } from "../terraform/conditions";
import { TerraformData } from "../terraform/terraform-data";
import { raw } from "../terraform/text";
import { isKnown } from "../util/errors";
import { byPath, shortHash } from "../util/names";
import { withoutTokens } from "../util/tokens";
import { FargateProfile } from "./fargate";
import { NodeGroup } from "./node-group";
import { SelfManagedGroup } from "./self-managed";
import { IEksCluster } from "./types";

export type AnyGroup = NodeGroup | SelfManagedGroup;

/**
 * Holds a node group or a Fargate profile that is leaving until others are Ready. Terraform creates a new address and deletes an old one
 * side by side, and runs the provisioner of a key that leaves a `for_each` before it deletes what that key depended on.
 * The step stays when no group is left, as it is the last one's removal that it must see.
 */
export function handOver(
  scope: Construct,
  cluster: IEksCluster,
  groups: AnyGroup[],
  profiles: FargateProfile[],
  aws: AwsCliInput,
): void {
  if (cluster.orderingOnly) {
    for (const profile of profiles) keep(profile, "Fargate profile", "generation", profile.fargateProfileName);
    return groups.filter((group) => group instanceof NodeGroup).forEach(refuseReplacement);
  }
  const chain = Chain.of(cluster);
  const { input: marker } = Marker.of(Segment.of(chain, cluster.homeStack));
  const step = ProgramStep.in(scope, "hand-over", {
    cluster,
    command: "eks-hand-over",
    when: "destroy",
    feature: "A hand-over",
    timeoutSeconds: chain.timeout("nodes"),
  });
  const sorted = [...groups].sort((a, b) => (a.groupId < b.groupId ? -1 : 1));
  const onFargate = [...profiles].sort(byPath);
  const declared: HandOverDeclared = {
    profiles: onFargate[0] && onFargate.map(({ profileId: id, fargateProfileName: name }) => ({ id, name })),
    autoMode: cluster.autoMode || undefined,
    groups: sorted.map(({ groupId: id, nodeGroupName: name, sizes }) => ({
      id,
      name,
      // A destroy provisioner can resolve no token.
      minimum: isKnown(sizes.minSize) ? sizes.minSize : 1,
    })),
  };
  const inputs = sorted.map(({ groupId: id, nodeGroupName: name, resource }): [string, object] => [
    name,
    { id, name, marker, arn: resource.arn },
  ]);
  for (const { profileId: id, fargateProfileName: name, resource } of onFargate) {
    const fargate = { clusterName: cluster.clusterName, aws };
    inputs.push([`fargate/${name}`, { id, name, marker, arn: resource.arn, fargate }]);
  }
  step.setInputs(Object.fromEntries(inputs), declared);
  // So that it also runs before a replacement at the same address, which a token or `-replace` can bring about.
  step.attributes.triggers_replace = raw("each.value.arn");
  cluster.stages.nodes._default(step);
}

/** Without the program nothing can hold the old group, so the plan is refused. */
function refuseReplacement(group: NodeGroup): void {
  keep(group, "node group", "generation", group.generation);
  // Under a fixed name the generation stays, and Terraform would delete the group to create it anew.
  if (group.options.name !== undefined)
    keep(group, "node group", "settings", shortHash(withoutTokens(group.fixedSettings)));
}

function keep(scope: Construct, kind: string, id: string, input: string): void {
  if (scope.node.tryFindChild(id)) return;
  keepFirstInput(
    new TerraformData(scope, id, { input }),
    scope,
    `This change replaces the ${kind}, and with orderingOnly nothing keeps its nodes meanwhile.`,
    "Add a second one, deploy, and then remove this one.",
  );
}
