import { TerraformResource } from "cdktf";
import { Construct } from "constructs";

/** Terraform's built-in resource. CDKTF's own class for it runs `terraform version` at synth. */
export class TerraformData extends TerraformResource {
  /** Attributes by their Terraform names, written as they are. */
  public attributes: Record<string, unknown>;

  public constructor(scope: Construct, id: string, attributes: Record<string, unknown> = {}) {
    super(scope, id, { terraformResourceType: "terraform_data" });
    this.attributes = attributes;
  }

  // Not `synthesizeAttributes`, whose `for_each` and `provisioner` CDKTF would overwrite.
  public override toTerraform(): object {
    const fragment = super.toTerraform();
    Object.assign(fragment.resource.terraform_data[this.friendlyUniqueId], this.attributes);
    return fragment;
  }
}
