/** Reads in the plan what Azure has now, where it may have nothing yet. No resource is referred to, as that would be a cycle. */
import { Lazy, TerraformDataSource, Token } from "cdktf";
import { Construct } from "constructs";
import { placementOf } from "../model/placement";
import { MANAGED_CLUSTERS } from "../terraform/azure-ids";
import { addressOf } from "../terraform/elements";
import { addLifecycle } from "../terraform/lifecycle";
import { attributeOf } from "../terraform/refer";
import { TerraformData } from "../terraform/terraform-data";
import { hcl, raw } from "../terraform/text";
import { hasToken } from "../util/tokens";

/** As a resource's block has them, so already escaped. */
export interface Names {
  readonly name?: unknown;
  readonly resource_group_name?: unknown;
}

/** A data source whose arguments are decided last of all. With none it is left out. */
export class Lookup extends TerraformDataSource {
  public constructor(
    scope: Construct,
    id: string,
    type: string,
    private readonly settings: () => object | undefined,
  ) {
    super(scope, id, { terraformResourceType: `azurerm_${type}` });
    placementOf(this).role = "live";
  }

  /** A list of the attribute, which is empty if nothing was read. */
  public all(attribute: string): string {
    return raw(`${addressOf(this)}[*].${attribute}`);
  }

  public override toTerraform(): object {
    const settings = this.settings();
    if (!settings) return {};
    const fragment = super.toTerraform();
    Object.assign(fragment.data[this.terraformResourceType][this.friendlyUniqueId], settings);
    return fragment;
  }
}

/** For `hcl`, which would escape a part of a block again. */
export function asWritten(produce: () => unknown): unknown {
  return Lazy.anyValue({ produce });
}

/** A list of the one resource with these names, or of none. Any other look-up fails if there is none. */
export function listed(scope: Construct, type: string, names: () => Names | undefined): string {
  const list = new Lookup(scope, "list", "resources", () => {
    const wanted = names();
    // A token could put the read off until the apply.
    return wanted && { type, name: hasToken(wanted.name) ? undefined : wanted.name };
  });
  const same = (key: keyof Names): string =>
    hcl`lower(${raw(`found.${key}`)}) == lower(${asWritten(() => names()?.[key])})`;
  return hcl`[for found in ${attributeOf(list, "resources")} : found if ${same("name")} && ${same("resource_group_name")}]`;
}

/** A `count` for a look-up that needs the cluster to exist. `identity` has the names that a plan may not know. */
export function clusterCount(scope: Construct, identity: string[], names: () => Names | undefined): number {
  const count = hcl`length(${listed(scope, MANAGED_CLUSTERS, names)})`;
  if (!hasToken(identity)) return Token.asNumber(count);
  // A count must be known in the plan, and a new name may not be. This record is new whenever the name is.
  const record = new TerraformData(scope, "named", { input: raw("plantimestamp()"), triggers_replace: identity });
  addLifecycle(record, { ignoreChanges: ["input"] });
  return Token.asNumber(hcl`${attributeOf(record, "input")} == plantimestamp() ? 0 : ${count}`);
}
