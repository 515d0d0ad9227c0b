import type { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import type { KubernetesClusterConfig } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { Construct, IConstruct } from "constructs";
import { beforeWiring } from "../model/late";
import { checkGuid } from "../terraform/azure-ids";
import { findProvider } from "../terraform/cloud-provider";
import { addLifecycle } from "../terraform/lifecycle";
import { deepText } from "../terraform/text";
import { fail, isKnown, requireKnown } from "../util/errors";
import { isOpaque } from "../util/tokens";
import { AksClusterProps } from "./cluster-props";
import { assignRole } from "./roles";
import { AksEntraId, AksKubeloginOptions, KubeloginMode } from "./sign-in";

const CLUSTER_ADMIN = "Azure Kubernetes Service RBAC Cluster Admin";
const OWN_IDENTITY = [
  "clientSecret",
  "clientSecretFilePath",
  "clientCertificate",
  "clientCertificatePath",
  "useMsi",
  "useOidc",
  "useAksWorkloadIdentity",
] as const;

/** Who runs Terraform. It is looked up only if it is asked for. */
export type Caller = () => { readonly tenantId: string; readonly objectId: string };

export function accessSettings(
  scope: IConstruct,
  { entraId, localAccounts = !entraId }: AksClusterProps,
  caller: Caller,
): Partial<KubernetesClusterConfig> {
  requireKnown(scope, "localAccounts", localAccounts);
  if (!entraId) {
    if (localAccounts) return {};
    fail(scope, "localAccounts is false and entraId is not set, so nobody could sign in.", "Set one of them.");
  }
  const { adminGroupIds, azureRbac = true, deployers, tenantId } = entraId;
  requireKnown(scope, "entraId.azureRbac", azureRbac);
  if (isOpaque(deployers)) fail(scope, "entraId.deployers is a token.", "Name each one; its object ID may be a token.");
  checkGuid(scope, "entraId.tenantId", tenantId);
  for (const id of isKnown(adminGroupIds) ? adminGroupIds : []) checkGuid(scope, "An admin group", id);
  if (!azureRbac && deployers) {
    fail(scope, "entraId.deployers is set, but azureRbac is false.", "Put them in one of the adminGroupIds.");
  }
  const hasRoles = azureRbac && (!deployers || Object.keys(deployers).length > 0);
  if (!hasRoles && !adminGroupIds?.length && !localAccounts) {
    const problem = "entraId gives no deployer a role and has no adminGroupIds, so nobody would have permissions.";
    fail(scope, problem, "Name a group that the deployer is in.");
  }
  return deepText({
    localAccountDisabled: !localAccounts,
    azureActiveDirectoryRoleBasedAccessControl: {
      tenantId: tenantId ?? caller().tenantId,
      adminGroupObjectIds: adminGroupIds,
      azureRbacEnabled: azureRbac,
    },
  });
}

export function grantDeployers(scope: Construct, clusterId: string, entraId: AksEntraId, caller: Caller): void {
  if (entraId.azureRbac === false) return;
  const grant = { role: CLUSTER_ADMIN, scope: clusterId };
  if (!entraId.deployers) {
    // Otherwise a colleague's deploy would take the role from the pipeline, which could then no longer plan.
    addLifecycle(assignRole(scope, "deployer", caller().objectId, grant), { ignoreChanges: ["principal_id"] });
  }
  for (const [name, objectId] of Object.entries(entraId.deployers ?? {})) {
    requireKnown(scope, "A name in entraId.deployers", name);
    checkGuid(scope, `entraId.deployers.${name}`, objectId);
    assignRole(scope, `deployer_${name}`, objectId, grant);
  }
}

/** Empty when the cluster is entered with a local account's certificate. */
export function kubeloginOptions({ entraId, localAccounts }: AksClusterProps): AksKubeloginOptions {
  return { ...entraId, login: entraId?.login ?? (entraId && !localAccounts ? KubeloginMode.AZURE_CLI : undefined) };
}

/** By default kubelogin uses the Azure CLI's session, which may not be that of a provider with its own credentials. */
export function checkDefaultLogin(scope: IConstruct, props: AksClusterProps): void {
  const { entraId, localAccounts, overrides } = props;
  if (!entraId || entraId.login || localAccounts || overrides?.exec || overrides?.execCommand) return;
  beforeWiring(scope, () => {
    const provider = findProvider<AzurermProvider>(scope, "azurerm", props.provider?.alias);
    const setting = OWN_IDENTITY.find((name) => provider[name]);
    if (!setting) return;
    const remedy = "Set entraId.login to the mode that signs in as the same identity.";
    fail(scope, `The azurerm provider has its own ${setting}, which kubelogin does not see.`, remedy);
  });
}
