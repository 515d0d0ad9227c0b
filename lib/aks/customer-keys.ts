import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { requireAfterPlan } from "../terraform/conditions";
import { latch } from "../terraform/latch";
import { addLifecycle } from "../terraform/lifecycle";
import { hcl, text } from "../terraform/text";
import { checkPattern, describe, fail } from "../util/errors";
import { Feature, Foundation } from "./feature";
import { checkResourceId } from "./ids";
import { assignToIdentity } from "./roles";

/** Keys of your own. The control plane gets its roles on them first, unless `identity.assignRoles` is false. */
export interface AksCustomerKeys {
  /**
   * Encrypts Secrets in etcd: `https://<vault>/keys/<name>/<version>`. The vault must be reachable from the internet.
   * @default - only Azure's own encryption
   */
  readonly secretsKeyId?: string;
  /**
   * The resource ID of that key's vault, which must use Azure RBAC. Keep it while any Secret is encrypted with its keys.
   * @default - none
   */
  readonly keyVaultId?: string;
  /**
   * Encrypts the nodes' disks, and new volumes. Changing it replaces the cluster.
   * @default - only Azure's own encryption
   */
  readonly diskEncryptionSetId?: string;
}

const REWRITE = "Deploy without secretsKeyId, rewrite every Secret, and only then remove keyVaultId.";

/** @internal */
export function customerKeys({ cluster, principalId }: Foundation, keys: AksCustomerKeys = {}): Feature {
  const { secretsKeyId, keyVaultId, diskEncryptionSetId: disks } = keys;
  checkKeys(cluster, keys);
  const prerequisites: TerraformResource[] = [];
  if (principalId && disks !== undefined) {
    prerequisites.push(assignToIdentity(cluster, "disk_key_role", principalId, { role: "Reader", scope: disks }));
  }
  if (principalId && keyVaultId !== undefined) prerequisites.push(vaultRole(cluster, principalId, keyVaultId));
  return {
    prerequisites,
    settings: {
      diskEncryptionSetId: text(disks),
      keyManagementService: secretsKeyId === undefined ? undefined : { keyVaultKeyId: text(secretsKeyId) },
    },
    complete(resource) {
      const problem = "customerKeys.keyVaultId was removed, but the cluster's Secrets are encrypted with its key.";
      const on = keyVaultId === undefined ? undefined : secretsKeyId !== undefined;
      latch(cluster, "secrets_key", { on, resource, refusal: describe(cluster, problem, REWRITE) });
    },
  };
}

/** AKS rewrites no Secret by itself, so it could read none once the role had moved to another vault. */
function vaultRole(scope: Construct, principalId: string, vaultId: string): TerraformResource {
  const role = assignToIdentity(scope, "secrets_key_role", principalId, {
    role: "Key Vault Crypto User",
    scope: vaultId,
  });
  const problem = "customerKeys.keyVaultId has changed, but Secrets may be encrypted with a key of the old vault.";
  const condition = hcl`lower(self.scope) == lower(${vaultId})`;
  requireAfterPlan(role, scope, condition, problem, `${REWRITE} Add the new vault in a later deploy.`);
  return addLifecycle(role, { ignoreChanges: ["scope"] });
}

function checkKeys(scope: Construct, { secretsKeyId, keyVaultId, diskEncryptionSetId }: AksCustomerKeys): void {
  const rule = "a key's URL with its version: https://…/keys/…/…";
  checkPattern(scope, "customerKeys.secretsKeyId", secretsKeyId, /^https:\/\/[^/]+\/keys\/[^/]+\/[^/]+$/, rule);
  checkResourceId(scope, "customerKeys.keyVaultId", keyVaultId, "Microsoft.KeyVault/vaults");
  checkResourceId(
    scope,
    "customerKeys.diskEncryptionSetId",
    diskEncryptionSetId,
    "Microsoft.Compute/diskEncryptionSets",
  );
  if (secretsKeyId !== undefined && keyVaultId === undefined) {
    fail(scope, "customerKeys has a secretsKeyId, but no keyVaultId.", "Give the resource ID of the key's vault.");
  }
}
