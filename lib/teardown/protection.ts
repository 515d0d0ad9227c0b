import { Edges } from "../chain/edges";
import { pin } from "../chain/registry";
import { Segment } from "../chain/segment";
import { TerraformData } from "../common/terraform-data";

const ID = "deletion_protection";

/** In every stack, because `cdktf destroy` takes down the later stacks before it plans the first. */
export function protect({ chain, scope, checkpoints }: Segment, edges: Edges): void {
  if (!chain.options.deletionProtection) return;
  const resource = (scope.node.tryFindChild(ID) as TerraformData) ?? pin(new TerraformData(scope, ID), "protection");
  resource.lifecycle = { preventDestroy: true };
  // So that a destroy aimed at the cluster or its checkpoint includes it.
  edges.add(resource, checkpoints.slice(0, 1));
}
