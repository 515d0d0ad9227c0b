import { ManagementLock } from "@cdktf/provider-azurerm/lib/management-lock";
import { RoleAssignment } from "@cdktf/provider-azurerm/lib/role-assignment";
import { Construct } from "constructs";

/**
 * Puts a delete lock on the cluster that Terraform cannot simply take off again.
 *
 * When the construct is deleted from the code, Terraform would remove the lock first, since the lock refers to the
 * cluster. So `latch`, a role assignment on the cluster, depends on the lock and has to go before it. Azure refuses to
 * delete an assignment under a lock, and the run stops there. When protection is turned off, the latch stays in the
 * configuration and the lock goes alone.
 */
export function lockCluster(scope: Construct, clusterId: string, latch: RoleAssignment): void {
  const lock = new ManagementLock(scope, "lock", {
    name: "deletion-protection",
    scope: clusterId,
    lockLevel: "CanNotDelete",
    notes: "To lift it, deploy the cluster with deletionProtection: false.",
  });
  latch.node.addDependency(lock);
}
