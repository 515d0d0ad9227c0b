import { Construct } from "constructs";
import { Chain } from "../model/chain";
import { Segment } from "../model/segment";
import { HandOverDeclared } from "../protocol/eks-node-input";
import { Marker } from "../steps/marker";
import { ProgramStep } from "../steps/step";
import { addLifecycle } from "../terraform/lifecycle";
import { TerraformData } from "../terraform/terraform-data";
import { hcl, raw, text } from "../terraform/text";
import { isKnown } from "../util/errors";
import { shortHash } from "../util/names";
import { withoutTokens } from "../util/tokens";
import { NodeGroup } from "./node-group";
import { IEksCluster } from "./types";

/**
 * Holds a node group that is leaving until others are Ready. Terraform creates a new address and deletes an old one
 * side by side, and runs the provisioner of a key that leaves a `for_each` before it deletes what that key depended on.
 * The step stays when no group is left, as it is the last one's removal that it must see.
 */
export function handOverNodeGroups(scope: Construct, cluster: IEksCluster, groups: NodeGroup[]): void {
  if (cluster.orderingOnly) return groups.forEach(refuseReplacement);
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
  const declared: HandOverDeclared = {
    groups: sorted.map(({ groupId: id, nodeGroupName: name, sizes }) => ({
      id,
      name,
      // A destroy provisioner can resolve no token.
      minimum: isKnown(sizes.minSize) ? sizes.minSize : 1,
    })),
  };
  const inputs = sorted.map(({ groupId: id, nodeGroupName: name, resource }) => [
    name,
    { id, name, marker, arn: resource.arn },
  ]);
  step.setInputs(Object.fromEntries(inputs), declared);
  // So that it also runs before a replacement at the same address, which a token or `-replace` can bring about.
  step.attributes.triggers_replace = raw("each.value.arn");
  cluster.stages.nodes._default(step);
}

/** Without the program nothing can hold the old group, so the plan is refused. */
function refuseReplacement(group: NodeGroup): void {
  if (group.node.tryFindChild("generation")) return;
  const errorMessage = text(
    `[${group.node.path}] This change replaces the node group, and with orderingOnly nothing keeps its nodes meanwhile. ` +
      "Add a second group, deploy, and then remove this one.",
  );
  const keep = (id: string, input: string): void => {
    addLifecycle(new TerraformData(group, id, { input }), {
      ignoreChanges: ["input"],
      postcondition: [{ condition: hcl`self.input == ${input}`, errorMessage }],
    });
  };
  keep("generation", group.generation);
  // Under a fixed name the generation stays, and Terraform would delete the group to create it anew.
  if (group.options.name !== undefined) keep("settings", shortHash(withoutTokens(group.fixedSettings)));
}
