import { RoleAssignment } from "@cdktf/provider-azurerm/lib/role-assignment";
import { Construct } from "constructs";
import { text } from "../terraform/text";
import { AksGrant } from "./types";

/** For a principal that may be a user, a group or an application. */
export function assignRole(scope: Construct, id: string, principalId: string, grant: AksGrant): RoleAssignment {
  const byId = grant.role?.startsWith("/");
  return new RoleAssignment(scope, id, {
    principalId: text(principalId),
    scope: text(grant.scope),
    [byId ? "roleDefinitionId" : "roleDefinitionName"]: text(grant.role),
  });
}

/** With the type stated, Azure does not look up an identity that Entra ID may not have heard of yet. */
export function assignToIdentity(scope: Construct, id: string, principalId: string, grant: AksGrant): RoleAssignment {
  const assignment = assignRole(scope, id, principalId, grant);
  assignment.principalType = "ServicePrincipal";
  return assignment;
}
