import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { checkResourceId, VAULT } from "../terraform/azure-ids";
import { requireAfterPlan } from "../terraform/conditions";
import { addressOf } from "../terraform/elements";
import { latch } from "../terraform/latch";
import { addLifecycle, onRendering } from "../terraform/lifecycle";
import { hcl, text } from "../terraform/text";
import { checkPattern, describe, fail } from "../util/errors";
import { Feature, Foundation } from "./feature";
import { assignToIdentity } from "./roles";

/** Keys of your own. The control plane gets its roles on them first, unless `identity.assignRoles` is false. */
export interface AksCustomerKeys {
  /**
   * Encrypts Secrets in etcd: `https://<vault>/keys/<name>/<version>`. The vault must be reachable from the internet.
   * @default - only Azure's own encryption
   */
  readonly secretsKeyId?: string;
  /**
   * The resource ID of that key's vault, which must use Azure RBAC. It must stay for as long as the cluster does.
   * @default - none
   */
  readonly keyVaultId?: string;
  /**
   * A second vault, to move `secretsKeyId` to. It must stay too.
   * @default - none
   */
  readonly secondKeyVaultId?: string;
  /**
   * Encrypts the nodes' disks, and new volumes. Changing it replaces the cluster.
   * @default - only Azure's own encryption
   */
  readonly diskEncryptionSetId?: string;
}

type Vault = "keyVaultId" | "secondKeyVaultId";

const VAULTS = { keyVaultId: "secrets_key", secondKeyVaultId: "second_secrets_key" };
const NEEDED = "AKS needs a key of Secrets even after another has followed it, or encryption has been turned off.";

/** @internal */
export function customerKeys({ cluster, principalId }: Foundation, keys: AksCustomerKeys = {}): Feature {
  const { secretsKeyId, keyVaultId, diskEncryptionSetId: disks } = keys;
  checkKeys(cluster, keys);
  const prerequisites: TerraformResource[] = [];
  if (principalId && disks !== undefined) {
    prerequisites.push(assignToIdentity(cluster, "disk_key_role", principalId, { role: "Reader", scope: disks }));
  }
  const vaults: Vault[] = keyVaultId === undefined ? ["keyVaultId"] : ["keyVaultId", "secondKeyVaultId"];
  for (const prop of vaults) {
    const vaultId = keys[prop];
    if (principalId && vaultId !== undefined) prerequisites.push(vaultRole(cluster, prop, principalId, vaultId));
  }
  return {
    prerequisites,
    settings: {
      diskEncryptionSetId: text(disks),
      keyManagementService: secretsKeyId === undefined ? undefined : { keyVaultKeyId: text(secretsKeyId) },
    },
    complete(resource) {
      for (const prop of vaults) {
        const on = keys[prop] === undefined ? undefined : principalId !== undefined;
        const problem = `customerKeys.${prop} was removed, which would revoke the cluster's role on it. ${NEEDED}`;
        latch(cluster, VAULTS[prop], { on, resource, refusal: describe(cluster, problem, "Put it back.") });
        // A new cluster has had no key.
        const memory = cluster.node.findChild(VAULTS[prop]) as TerraformResource;
        onRendering(memory, (block) => {
          block.lifecycle = { ...block.lifecycle, replace_triggered_by: [`${addressOf(resource)}.id`] };
        });
      }
    },
  };
}

function vaultRole(scope: Construct, prop: Vault, principalId: string, vaultId: string): TerraformResource {
  const grant = { role: "Key Vault Crypto User", scope: vaultId };
  const role = assignToIdentity(scope, `${VAULTS[prop]}_role`, principalId, grant);
  const problem = `customerKeys.${prop} has changed, which would revoke the cluster's role on the old vault. ${NEEDED}`;
  const remedy =
    prop === "keyVaultId" ? "give the new vault as secondKeyVaultId" : "assign the role on a third vault yourself";
  requireAfterPlan(role, scope, hcl`lower(self.scope) == lower(${vaultId})`, problem, `Set it back, and ${remedy}.`);
  return addLifecycle(role, { ignoreChanges: ["scope"] });
}

function checkKeys(scope: Construct, keys: AksCustomerKeys): void {
  const { secretsKeyId, keyVaultId, secondKeyVaultId, diskEncryptionSetId } = keys;
  const rule = "a key's URL with its version: https://…/keys/…/…";
  checkPattern(scope, "customerKeys.secretsKeyId", secretsKeyId, /^https:\/\/[^/]+\/keys\/[^/]+\/[^/]+$/, rule);
  checkResourceId(scope, "customerKeys.keyVaultId", keyVaultId, VAULT);
  checkResourceId(scope, "customerKeys.secondKeyVaultId", secondKeyVaultId, VAULT);
  checkResourceId(
    scope,
    "customerKeys.diskEncryptionSetId",
    diskEncryptionSetId,
    "Microsoft.Compute/diskEncryptionSets",
  );
  if (secretsKeyId !== undefined && keyVaultId === undefined) {
    fail(scope, "customerKeys has a secretsKeyId, but no keyVaultId.", "Give the resource ID of the key's vault.");
  }
  if (
    secondKeyVaultId !== undefined &&
    secondKeyVaultId.toLowerCase() === (keyVaultId ?? secondKeyVaultId).toLowerCase()
  ) {
    const problem = `customerKeys.secondKeyVaultId is ${secondKeyVaultId}, but keyVaultId names no other vault.`;
    fail(scope, problem, "Give the first vault as keyVaultId.");
  }
}
