import { TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { ICluster } from "../model/cluster";
import { IWorkloadIdentity, WorkloadIdentityOptions } from "../model/workload-identity";
import { checkNamespace, checkPattern, fail, requireKnown } from "../util/errors";
import { loadServiceAccount } from "./lazy";

/** For each cluster, the identity that has taken each `namespace/name`. */
const taken = new WeakMap<ICluster, Map<string, Construct>>();

/** @internal */
export function checkServiceAccount(
  scope: Construct,
  { namespace, serviceAccountName }: WorkloadIdentityOptions,
): void {
  checkNamespace(scope, "namespace", namespace);
  const rule = "at most 253 lower-case letters, digits, hyphens and dots";
  checkPattern(scope, "serviceAccountName", serviceAccountName, /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/, rule);
}

/** What workload identity is on every cloud. It is in `plugins`, so it outlives every pod that uses it. */
export abstract class WorkloadIdentityBase extends Construct implements IWorkloadIdentity {
  public readonly namespace: string;
  public readonly serviceAccountName: string;
  public abstract readonly serviceAccountAnnotations: Record<string, string>;
  public abstract readonly podLabels: Record<string, string>;

  protected constructor(scope: Construct, id: string, cluster: ICluster, options: WorkloadIdentityOptions) {
    super(scope, id);
    checkServiceAccount(this, options);
    requireKnown(this, "createServiceAccount", options.createServiceAccount);
    this.namespace = options.namespace;
    this.serviceAccountName = options.serviceAccountName;

    const accounts = taken.get(cluster) ?? new Map<string, Construct>();
    const account = `${this.namespace}/${this.serviceAccountName}`;
    const other = accounts.get(account);
    if (other)
      fail(this, `${account} already has the identity ${other.node.path}.`, "Add the permissions to that one.");
    taken.set(cluster, accounts.set(account, this));
    cluster.stages.plugins._default(this);
  }

  /** @internal A subclass calls this once it has set its annotations. */
  protected createServiceAccount(cluster: ICluster, options: WorkloadIdentityOptions): void {
    if (!options.createServiceAccount) return;
    const { namespace, serviceAccountName: name, serviceAccountAnnotations: annotations } = this;
    // Its stack needs a provider for this cluster, and may have no other member.
    cluster.inStack(TerraformStack.of(this));
    const account = new (loadServiceAccount().ServiceAccountV1)(this, "service-account", {
      metadata: { namespace, name, annotations },
    });
    cluster.stages.workloads._default(account);
  }
}
