import { asPlumbing } from "../model/placement";
import { Segment } from "../model/segment";
import { addLifecycle } from "../terraform/lifecycle";
import { TerraformData } from "../terraform/terraform-data";

const ID = "deletion_protection";

/** In every stack, because `cdktf destroy` takes down the later stacks before it plans the first. */
export function deletionProtection({ scope }: Segment): TerraformData {
  const create = (): TerraformData => addLifecycle(new TerraformData(scope, ID), { preventDestroy: true });
  return (scope.node.tryFindChild(ID) as TerraformData) ?? asPlumbing(create(), "protection");
}
