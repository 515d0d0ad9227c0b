import type { KubeObject } from "../../kube/api";
import type { KubeCluster } from "../../kube/cluster";
import { Cache } from "../../kube/reconciler";

export interface Rule {
  readonly apiGroups?: string[];
  readonly resources?: string[];
  readonly verbs: string[];
}

/** What RBAC lets each workload do, in any namespace. */
export class Permissions {
  readonly caches: Cache[];

  constructor(cluster: KubeCluster) {
    this.caches = ["roles", "clusterroles", "rolebindings", "clusterrolebindings"].map((plural) =>
      Cache.of(cluster, `/apis/rbac.authorization.k8s.io/v1/${plural}`),
    );
  }

  of(workload: KubeObject): Rule[] {
    const [roles, clusterRoles, ...bindings] = this.caches;
    const account: string = workload.spec.template.spec.serviceAccountName || "default";
    return bindings
      .flatMap((cache) => cache.all())
      .filter(({ subjects, metadata }) =>
        subjects?.some(
          ({ kind, name, namespace = metadata.namespace }: KubeObject) =>
            kind === "ServiceAccount" && name === account && namespace === workload.metadata.namespace,
        ),
      )
      .flatMap(({ roleRef: { kind, name }, metadata }) => {
        const role = kind === "Role" ? roles.get(`${metadata.namespace}/${name}`) : clusterRoles.get(name);
        return role?.rules ?? [];
      });
  }
}

/** Whether a rule that lists this very group, which may be `*`, allows changing the resource. */
export function mayChange(rules: Rule[], group: string, resource: string): boolean {
  const names = ["*", resource, resource.replace(/^[^/]+\//, "*/")];
  return rules.some(
    ({ apiGroups, resources, verbs }) =>
      apiGroups?.includes(group) &&
      resources?.some((name) => names.includes(name)) &&
      verbs.some((verb) => ["*", "update", "patch"].includes(verb)),
  );
}
