import type { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { TerraformDataSource, TerraformResource, TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { beforeWiring } from "../chain/late";
import { findProvider } from "../common/cloud-provider";
import { fail, isKnown } from "../common/errors";
import { IAksCluster } from "./types";

/** Puts the Azure resources below `scope` on the cluster's provider, or on its namesake in their own stack. */
export function useClusterProvider(scope: IConstruct, cluster: IAksCluster): void {
  beforeWiring(scope, () => {
    const alias = cluster.azurermProvider?.alias;
    const [own, here] = [cluster, scope].map((place) => findProvider<AzurermProvider>(place, "azurerm", alias));
    if (isKnown(own.subscriptionId) && isKnown(here.subscriptionId) && own.subscriptionId !== here.subscriptionId) {
      const problem =
        `The azurerm provider of stack "${TerraformStack.of(scope).node.id}" is for subscription ` +
        `${here.subscriptionId}, but the cluster is in ${own.subscriptionId}.`;
      fail(scope, problem, "Give both providers the same subscription.");
    }
    if (alias === undefined) return;
    for (const child of scope.node.findAll()) {
      if (!TerraformResource.isTerraformResource(child) && !TerraformDataSource.isTerraformDataSource(child)) continue;
      if (child.terraformResourceType.startsWith("azurerm_")) child.provider ??= here;
    }
  });
}
