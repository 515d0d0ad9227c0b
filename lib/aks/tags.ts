import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { MANAGED_CLUSTERS } from "../terraform/azure-ids";
import { Block, onRendering } from "../terraform/lifecycle";
import { withOthersTags } from "../terraform/others-tags";
import { acceptServiceDefault } from "../terraform/service-default";
import { hcl, text } from "../terraform/text";
import { asWritten, clusterCount, listed, Lookup, Names } from "./live";

const GROUP = "azurerm_resource_group";
/** Policies tag whatever has a region, which a pool has not. */
const TYPES: Record<string, string | undefined> = {
  azurerm_kubernetes_cluster: MANAGED_CLUSTERS,
  azurerm_monitor_data_collection_endpoint: "Microsoft.Insights/dataCollectionEndpoints",
  azurerm_monitor_data_collection_rule: "Microsoft.Insights/dataCollectionRules",
  azurerm_nat_gateway: "Microsoft.Network/natGateways",
  azurerm_public_ip: "Microsoft.Network/publicIPAddresses",
  azurerm_user_assigned_identity: "Microsoft.ManagedIdentity/userAssignedIdentities",
  azurerm_virtual_network: "Microsoft.Network/virtualNetworks",
};

type Tagged = () => (Block & Names) | undefined;

/** Has a resource keep the tags that others add. Azure is asked for them only if the code, or an Aspect, sets tags too. */
export function keepOthersTags(resource: TerraformResource, clusterName: string): void {
  const { terraformResourceType: kind } = resource;
  const type = TYPES[kind];
  if (!type && kind !== GROUP) return;
  const render = resource.toTerraform.bind(resource);
  const tagged: Tagged = () => {
    const block: Block | undefined = render().resource?.[kind][resource.friendlyUniqueId];
    return block?.tags ? block : undefined;
  };
  const scope = new Construct(resource, "tags");
  const found = type ? hcl`${listed(scope, type, tagged)}[*].tags` : tagsOfGroup(scope, clusterName, tagged);
  onRendering(resource, (block) => {
    const { tags } = block;
    const own = asWritten(() => tags);
    if (tags) block.tags = withOthersTags(own, hcl`merge(${found}...)`);
  });
  acceptServiceDefault(resource, "tags");
}

/** Azure lists no groups among resources, but the cluster in this one shows that it exists. */
function tagsOfGroup(scope: Construct, clusterName: string, tagged: Tagged): string {
  const name = text(clusterName);
  const count = clusterCount(scope, [name], () => tagged() && { name, resource_group_name: tagged()!.name });
  return new Lookup(scope, "group", "resource_group", () => tagged() && { count, name: tagged()!.name }).all("tags");
}
