import type { ServiceAccount } from "@cdktf/provider-google/lib/service-account";
import { ServiceAccountIamMember } from "@cdktf/provider-google/lib/service-account-iam-member";
import { Construct } from "constructs";
import { WorkloadIdentityBase } from "../constructs/workload-identity";
import { addLifecycle } from "../terraform/lifecycle";
import { hcl } from "../terraform/text";
import { Account } from "./account";
import { GkeContext } from "./context";
import { GkeWorkloadIdentityOptions, IGkeWorkloadIdentity } from "./types";

/** A Google service account that one Kubernetes service account may act as. Made by `addWorkloadIdentity`. */
export class GkeWorkloadIdentity extends WorkloadIdentityBase implements IGkeWorkloadIdentity {
  /** The Google service account. */
  public readonly resource: ServiceAccount;
  /** What lets the Kubernetes account act as it. */
  public readonly binding: ServiceAccountIamMember;
  public readonly email: string;
  public readonly member: string;
  public readonly serviceAccountAnnotations: Record<string, string>;
  public readonly podLabels: Record<string, string> = {};

  /** @internal */
  public constructor(scope: Construct, id: string, context: GkeContext, options: GkeWorkloadIdentityOptions) {
    super(scope, id, context.cluster, options);
    const { clusterName, location, project, googleProvider: provider } = context.cluster;
    const { namespace, serviceAccountName } = this;
    this.resource = new Account(this, "account", {
      prefix: `wi-${serviceAccountName}`,
      identity: [location, clusterName, namespace, serviceAccountName],
      description: `Workload identity in the GKE cluster ${clusterName}`,
      permissions: options,
      project,
      provider,
    }).resource;
    this.email = this.resource.email;
    this.member = this.resource.member;
    this.serviceAccountAnnotations = { "iam.gke.io/gcp-service-account": this.email };

    const precondition = {
      condition: hcl`${context.workloadPool} != ""`,
      errorMessage: `The GKE cluster ${clusterName} has no workload identity pool. Enable workload identity on it.`,
    };
    this.binding = new ServiceAccountIamMember(this, "binding", {
      serviceAccountId: this.resource.name,
      role: "roles/iam.workloadIdentityUser",
      // Read from the cluster, because the pool exists only once a cluster uses it.
      member: `serviceAccount:${context.workloadPool}[${namespace}/${serviceAccountName}]`,
      provider,
    });
    if (!context.owned) addLifecycle(this.binding, { precondition: [precondition] });
    this.createServiceAccount(context.cluster, options);
  }
}
