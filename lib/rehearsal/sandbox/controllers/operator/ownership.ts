import type { KubeObject } from "../../kube/api";
import type { KubeCluster } from "../../kube/cluster";
import { Cache, DEFINITIONS } from "../../kube/reconciler";
import { mayChange, Permissions, type Rule } from "./permissions";
import { operatorOf, releasesWith } from "./releases";

/** Why a workload is taken for the operator of a kind, the weakest reason first. */
enum Claim {
  None,
  /** Its release brings the CRD. */
  Brings,
  /** Its permissions name the kind's group, and let it put a finalizer on. */
  Changes,
  /** They also name the status or the finalizers, which a mere client of the kind has no use for. */
  Reconciles,
  BringsAndMayChangeAnything,
  BringsAndChanges,
}

interface Owner {
  readonly claim: Claim;
  readonly workloads: KubeObject[];
}

/** Works out which workloads operate each custom kind. */
export class Ownership {
  /** The operator that registered each CRD at run time, by the CRD's name. */
  readonly registered = new Map<string, string>();
  private readonly workloadCaches: Cache[];
  private readonly secrets: Cache;
  private readonly permissions: Permissions;
  private readonly owners = new Map<string, Owner>();
  private readonly current = new Set<string>();
  private readonly rules = new Map<KubeObject, Rule[]>();

  constructor(cluster: KubeCluster) {
    const kinds = ["deployments", "statefulsets", "daemonsets"];
    this.workloadCaches = kinds.map((plural) => Cache.of(cluster, `/apis/apps/v1/${plural}`));
    this.secrets = Cache.of(cluster, "/api/v1/secrets");
    this.permissions = new Permissions(cluster);
    const sources = [...this.workloadCaches, ...this.permissions.caches, this.secrets, Cache.of(cluster, DEFINITIONS)];
    for (const cache of sources) {
      cache.listeners.add(() => {
        this.current.clear();
        this.rules.clear();
      });
    }
  }

  workloads(): KubeObject[] {
    return this.workloadCaches.flatMap((cache) => cache.all());
  }

  /** When an operator goes, one with a weaker claim does not inherit its kinds. */
  operatorsOf(definition: KubeObject): KubeObject[] {
    const { uid } = definition.metadata;
    if (!this.current.has(uid)) {
      const releases = [this.registered.get(definition.metadata.name), ...releasesWith(definition, this.secrets.all())];
      const workloads = this.workloads();
      const claims = workloads.map((one) => this.claimOf(one, definition, releases.includes(operatorOf(one))));
      const claim = Math.max(this.owners.get(uid)?.claim ?? Claim.Brings, ...claims);
      this.owners.set(uid, { claim, workloads: workloads.filter((_, index) => claims[index] === claim) });
      this.current.add(uid);
    }
    return this.owners.get(uid)!.workloads;
  }

  private claimOf(workload: KubeObject, { spec: { group, names } }: KubeObject, brings: boolean): Claim {
    if (!this.rules.has(workload)) this.rules.set(workload, this.permissions.of(workload));
    const rules = this.rules.get(workload)!;
    if (mayChange(rules, group, names.plural)) {
      if (brings) return Claim.BringsAndChanges;
      const reconciles = ["status", "finalizers"].some((part) => mayChange(rules, group, `${names.plural}/${part}`));
      return reconciles ? Claim.Reconciles : Claim.Changes;
    }
    if (!brings) return Claim.None;
    return mayChange(rules, "*", names.plural) ? Claim.BringsAndMayChangeAnything : Claim.Brings;
  }
}
