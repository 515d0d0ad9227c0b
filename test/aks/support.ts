import { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { type App, TerraformStack, Testing } from "cdktf";
import { AksCluster, type AksClusterProps } from "../../lib/aks";

export const vmSize = "Standard_D4s_v5";
export const GROUP_ID = "11111111-1111-1111-1111-111111111111";
export const SHARED = "/subscriptions/00000000-0000-0000-0000-000000000003/resourceGroups/shared/providers";
export const NETWORK_ID = `${SHARED}/Microsoft.Network/virtualNetworks/hub`;
export const GATEWAY_ID = `${SHARED}/Microsoft.Network/natGateways/hub`;
export const ROUTES_ID = `${SHARED}/Microsoft.Network/routeTables/firewall`;
export const REGISTRY_ID = `${SHARED}/Microsoft.ContainerRegistry/registries/images`;
export const IDENTITY_ID = `${SHARED}/Microsoft.ManagedIdentity/userAssignedIdentities/own`;
export const ZONE_ID = `${SHARED}/Microsoft.Network/privateDnsZones/privatelink.westeurope.azmk8s.io`;

export function azureStack(app: App = Testing.app(), id = "main"): TerraformStack {
  const stack = new TerraformStack(app, id);
  new AzurermProvider(stack, "azurerm", { features: [{}] });
  return stack;
}

export function aks(props: Partial<AksClusterProps> = {}, stack = azureStack(), id = "aks"): AksCluster {
  return new AksCluster(stack, id, { name: "demo", location: "westeurope", ...props });
}

/** The synthesized JSON of a construct's stack, after its validations. */
export function synth(construct: AksCluster | TerraformStack): any {
  return JSON.parse(Testing.synth(TerraformStack.of(construct), true));
}

/** The Azure resources of one type, each with its `address`. */
export function resources(config: any, type: string): any[] {
  const entries = Object.entries<any>(config.resource?.[`azurerm_${type}`] ?? {});
  return entries.map(([name, resource]) => ({ ...resource, address: `azurerm_${type}.${name}` }));
}

export const LOGS_ID = `${SHARED}/Microsoft.OperationalInsights/workspaces/logs`;
export const METRICS_ID = `${SHARED}/Microsoft.Monitor/accounts/metrics`;
export const VAULT_ID = `${SHARED}/Microsoft.KeyVault/vaults/keys`;
export const KEY_ID = "https://keys.vault.invalid/keys/etcd/0123456789abcdef0123456789abcdef";
export const DISK_SET_ID = `${SHARED}/Microsoft.Compute/diskEncryptionSets/disks`;
export const PUBLIC_ZONE_ID = `${SHARED}/Microsoft.Network/dnsZones/example.com`;
export const APP_GATEWAY_ID = `${SHARED}/Microsoft.Network/applicationGateways/front`;
