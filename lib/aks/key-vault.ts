import { Check } from "../model/check";
import { VAULT } from "../terraform/azure-ids";
import { checkInteger } from "../util/errors";
import { Feature, Foundation, namedIds } from "./feature";
import { assignToIdentity } from "./roles";

/** The Secrets Store CSI driver, with its provider for Key Vault. The vaults must use Azure RBAC. */
export interface AksKeyVaultDriver {
  /**
   * Vaults whose secrets any pod of the cluster may mount: any name that stays the same, to a resource ID.
   * @default - none, so that pods need a workload identity
   */
  readonly vaultIds?: Record<string, string>;
  /**
   * The same for vaults whose certificates and keys pods may mount too.
   * @default - none
   */
  readonly certificateVaultIds?: Record<string, string>;
  /**
   * How often what is mounted is fetched again.
   * @default 2
   */
  readonly rotationMinutes?: number;
}

const ROLES = { vaultIds: "Key Vault Secrets User", certificateVaultIds: "Key Vault Certificate User" };

/** @internal */
export function keyVaultDriver({ cluster }: Foundation, options: AksKeyVaultDriver): Feature {
  const { rotationMinutes = 2 } = options;
  checkInteger(cluster, "keyVaultDriver.rotationMinutes", rotationMinutes, 1);
  return {
    settings: {
      keyVaultSecretsProvider: { secretRotationEnabled: true, secretRotationInterval: `${rotationMinutes}m` },
    },
    complete(resource) {
      const { objectId } = resource.keyVaultSecretsProvider.secretIdentity.get(0);
      for (const prop of ["vaultIds", "certificateVaultIds"] as const) {
        for (const [name, scope] of namedIds(cluster, `keyVaultDriver.${prop}`, options[prop], VAULT)) {
          assignToIdentity(cluster, `driver_${prop}_${name}`, objectId, { role: ROLES[prop], scope });
        }
      }
      cluster.stages.nodes._expect(cluster.homeScope, Check.crd("secretproviderclasses.secrets-store.csi.x-k8s.io"));
    },
  };
}
