import { FederatedIdentityCredential } from "@cdktf/provider-azurerm/lib/federated-identity-credential";
import { UserAssignedIdentity } from "@cdktf/provider-azurerm/lib/user-assigned-identity";
import { Construct } from "constructs";
import { WorkloadIdentityBase } from "../constructs/workload-identity";
import { addLifecycle } from "../terraform/lifecycle";
import { hcl, text } from "../terraform/text";
import { checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { pathInStack, shortHash, slug } from "../util/names";
import { isOpaque } from "../util/tokens";
import { Placement } from "./placement";
import { assignToIdentity } from "./roles";
import { AksWorkloadIdentityOptions, IAksCluster, IAksWorkloadIdentity } from "./types";

/** A managed identity that one service account may act as. Made by a cluster's `addWorkloadIdentity`. */
export class AksWorkloadIdentity extends WorkloadIdentityBase implements IAksWorkloadIdentity {
  /** The managed identity itself. */
  public readonly resource: UserAssignedIdentity;
  public readonly clientId: string;
  public readonly principalId: string;
  public readonly tenantId: string;
  public readonly serviceAccountAnnotations: Record<string, string>;
  public readonly podLabels: Record<string, string> = { "azure.workload.identity/use": "true" };

  /** @internal */
  public constructor(
    scope: Construct,
    id: string,
    cluster: IAksCluster,
    placement: Placement,
    options: AksWorkloadIdentityOptions,
  ) {
    super(scope, id, cluster, options);
    const account = `${this.namespace}:${this.serviceAccountName}`;
    // Named after the account where possible, so that moving the construct keeps the identity and its client ID.
    const key = isKnown(account) ? account : pathInStack(this);
    this.resource = new UserAssignedIdentity(this, "resource", placement.named(`${slug(key, 50)}-${shortHash(key)}`));
    this.clientId = this.resource.clientId;
    this.principalId = this.resource.principalId;
    this.tenantId = this.resource.tenantId;
    this.serviceAccountAnnotations = { "azure.workload.identity/client-id": this.clientId };

    const problem =
      "The cluster has no OIDC issuer. Run az aks update --enable-oidc-issuer --enable-workload-identity.";
    const credential = new FederatedIdentityCredential(this, "credential", {
      name: "kubernetes",
      resourceGroupName: this.resource.resourceGroupName,
      parentId: this.resource.id,
      issuer: cluster.oidcIssuerUrl,
      audience: ["api://AzureADTokenExchange"],
      subject: text(`system:serviceaccount:${account}`),
    });
    addLifecycle(credential, {
      precondition: [{ condition: hcl`${cluster.oidcIssuerUrl} != ""`, errorMessage: problem }],
    });

    if (isOpaque(options.grants)) fail(this, "grants is a token.", "List each grant; its fields may be tokens.");
    for (const [name, grant] of Object.entries(options.grants ?? {})) {
      requireKnown(this, "A name in grants", name);
      checkPattern(this, `grants.${name}.scope`, grant.scope, /^\/(subscriptions|providers)\//i, "a resource ID");
      assignToIdentity(this, `grant_${name}`, this.principalId, grant);
    }
    this.createServiceAccount(cluster, options);
  }
}
