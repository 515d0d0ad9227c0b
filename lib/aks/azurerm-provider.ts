import type { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { TerraformDataSource, TerraformResource } from "cdktf";
import { IConstruct } from "constructs";
import { beforeWiring } from "../model/late";
import { checkSameSetting, findProvider } from "../terraform/cloud-provider";
import { IAksCluster } from "./types";

/** Puts the Azure resources below `scope` on the cluster's provider, or on its namesake in their own stack. */
export function useClusterProvider(scope: IConstruct, cluster: IAksCluster): void {
  beforeWiring(scope, () => {
    const alias = cluster.azurermProvider?.alias;
    const [own, here] = [cluster, scope].map((place) => findProvider<AzurermProvider>(place, "azurerm", alias));
    checkSameSetting(scope, "azurerm", "subscription", { own: own.subscriptionId, here: here.subscriptionId });
    if (alias === undefined) return;
    for (const child of scope.node.findAll()) {
      if (!TerraformResource.isTerraformResource(child) && !TerraformDataSource.isTerraformDataSource(child)) continue;
      if (child.terraformResourceType.startsWith("azurerm_")) child.provider ??= here;
    }
  });
}
