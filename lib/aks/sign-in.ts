/** How kubelogin gets a token. Its own default asks a person, so it is not offered. */
export enum KubeloginMode {
  /** The session of `az login`. */
  AZURE_CLI = "azurecli",
  /** The `ARM_CLIENT_ID`, `ARM_CLIENT_SECRET` and `ARM_TENANT_ID` that the provider reads too. */
  SERVICE_PRINCIPAL = "spn",
  MANAGED_IDENTITY = "msi",
  WORKLOAD_IDENTITY = "workloadidentity",
  AZURE_PIPELINES = "azurepipelines",
}

export interface AksKubeloginOptions {
  /**
   * Must sign in as the same principal as the azurerm provider, or as another administrator.
   * @default - with local accounts, their certificate is used and kubelogin is not; else `AZURE_CLI`
   */
  readonly login?: KubeloginMode;
  /**
   * Such as `["--client-id", id]` or `["--environment", "AzureUSGovernmentCloud"]`. Pass no secret.
   * @default - none
   */
  readonly kubeloginArgs?: string[];
}

export interface AksEntraId extends AksKubeloginOptions {
  /**
   * The object IDs of groups whose members have full rights.
   * @default - none
   */
  readonly adminGroupIds?: string[];
  /**
   * Let Azure role assignments decide who may do what. Without it, the deployer must be in an admin group.
   * @default true
   */
  readonly azureRbac?: boolean;
  /**
   * Who deploys: any name that stays the same, to an object ID. Each becomes Azure Kubernetes Service RBAC Cluster
   * Admin. List them all when more than one principal plans or applies.
   * @default - whoever runs Terraform
   */
  readonly deployers?: Record<string, string>;
  /** @default - the provider's tenant */
  readonly tenantId?: string;
}
