import { randomUUID } from "node:crypto";
import type { KubeObject } from "../../kube/api";
import { Cache, reconcile } from "../../kube/reconciler";
import { allows, findRole, trustsAccount, trustsService } from "../iam";
import { ROLE_ANNOTATION } from "./catalog";
import type { EksStandIn } from "./cluster";
import { found, inUse, invalid, now } from "./common";

/** What EKS injects into a pod, and only when the pod is created. */
export interface PodCredentials {
  readonly kind: "irsa" | "pod-identity" | "node-role";
  readonly namespace: string;
  readonly name: string;
  /** The service account's. A token dies with it. */
  readonly uid?: string;
  readonly roleArn?: string;
}

const POD_ACTIONS = ["sts:AssumeRole", "sts:TagSession"];

/** IRSA and Pod Identity. */
export class WorkloadIdentity {
  readonly associations = new Map<string, any>();
  private readonly pods = new Map<string, PodCredentials>();
  private accounts!: Cache;

  constructor(private readonly cluster: EksStandIn) {}

  start(): void {
    const { kube } = this.cluster;
    this.accounts = Cache.of(kube, "/api/v1/serviceaccounts");
    reconcile(kube, Cache.of(kube, "/api/v1/pods"), async ({ metadata: { uid, namespace }, spec }) => {
      if (this.pods.has(uid)) return;
      // The watch on accounts may lag behind the one on pods.
      const account = await kube.api.get(`/api/v1/namespaces/${namespace}/serviceaccounts/${spec.serviceAccountName}`);
      this.pods.set(uid, this.inject(namespace, spec.serviceAccountName, account));
    });
  }

  credentialsOf(pod: KubeObject): PodCredentials | undefined {
    return this.pods.get(pod.metadata.uid);
  }

  accountHasRights(namespace: string, name: string, action?: string): boolean {
    return this.works(this.inject(namespace, name, this.accounts.get(`${namespace}/${name}`)), action);
  }

  /** Only a pod on the host's network reaches the node's role, and only if it was given no other credentials. */
  podHasRights(pod: KubeObject, action?: string): boolean {
    const credentials = this.credentialsOf(pod);
    if (credentials?.kind !== "node-role") return !!credentials && this.works(credentials, action);
    const roleArn = this.cluster.machines.roleOf(pod.spec.nodeName);
    return !!pod.spec.hostNetwork && allows(findRole(this.cluster.account.state, roleArn), action);
  }

  get(id: string): any {
    return found(this.associations.get(id), `No pod identity association found for ID: ${id}.`);
  }

  create(request: any): any {
    const { namespace, serviceAccount, roleArn } = request;
    if (this.associationOf(namespace, serviceAccount)) throw inUse("Association already exists.");
    if (!trustsService(findRole(this.cluster.account.state, roleArn), "pods.eks.amazonaws.com", POD_ACTIONS)) {
      throw invalid("Trust policy of the role provided is invalid.");
    }
    const associationId = `a-${randomUUID().replaceAll("-", "").slice(0, 17)}`;
    const { arn, name: clusterName } = this.cluster.description;
    const associationArn = `${arn.replace(":cluster/", ":podidentityassociation/")}/${associationId}`;
    const defaults = {
      tags: {},
      disableSessionTags: false,
      externalId: associationId,
      createdAt: now(),
      modifiedAt: now(),
    };
    this.associations.set(associationId, { ...defaults, ...request, clusterName, associationId, associationArn });
    this.cluster.record(`eks pod identity created ${namespace}/${serviceAccount}`);
    return this.get(associationId);
  }

  delete(id: string): any {
    const association = this.get(id);
    this.associations.delete(id);
    this.cluster.record(`eks pod identity deleted ${association.namespace}/${association.serviceAccount}`);
    return association;
  }

  private associationOf(namespace: string, name: string): any {
    return [...this.associations.values()].find((a) => a.namespace === namespace && a.serviceAccount === name);
  }

  private inject(namespace: string, name: string, account: KubeObject): PodCredentials {
    const roleArn = account?.metadata.annotations?.[ROLE_ANNOTATION];
    const kind = this.associationOf(namespace, name) ? "pod-identity" : roleArn ? "irsa" : "node-role";
    return { kind, namespace, name, roleArn, uid: account?.metadata.uid };
  }

  private works({ kind, namespace, name, uid, roleArn }: PodCredentials, action?: string): boolean {
    const { account, issuer, addons } = this.cluster;
    if (!uid || this.accounts.get(`${namespace}/${name}`)?.metadata.uid !== uid) return false;
    if (kind === "irsa") {
      const role = findRole(account.state, roleArn);
      return (
        trustsAccount(account.state, role, issuer, `system:serviceaccount:${namespace}:${name}`) && allows(role, action)
      );
    }
    const role = findRole(account.state, this.associationOf(namespace, name)?.roleArn);
    const agent = addons.has("eks-pod-identity-agent") || this.accounts.get("kube-system/eks-pod-identity-agent");
    return !!agent && trustsService(role, "pods.eks.amazonaws.com", POD_ACTIONS) && allows(role, action);
  }
}
