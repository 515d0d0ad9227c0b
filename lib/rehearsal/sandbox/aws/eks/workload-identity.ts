import { randomUUID } from "node:crypto";
import type { KubeObject } from "../../kube/api";
import { Cache } from "../../kube/reconciler";
import { reviews } from "../../kube/reviews";
import { app, serve } from "../../support/server";
import { allows, findRole, trustsAccount, trustsService } from "../iam";
import { unreachable } from "../network";
import { ROLE_ANNOTATION } from "./catalog";
import { found, inUse, invalid, now } from "./common";
import type { ClusterCore } from "./core";
import type { Fargate } from "./fargate";

/** What EKS injects into a pod, and only when the pod is created. */
interface PodCredentials {
  readonly kind: "irsa" | "pod-identity" | "node-role";
  readonly namespace: string;
  readonly name: string;
  /** The service account's. A token dies with it. */
  readonly uid?: string;
  readonly roleArn?: string;
}

/** The machines under the pods, by the names of their nodes. */
interface Hosts {
  roleOf(name: string): string | undefined;
  subnetOf(name: string): string | undefined;
  isAuto(name: string): boolean;
}

const CREDENTIALS = "sandbox/injected";
const POD_ACTIONS = ["sts:AssumeRole", "sts:TagSession"];

/** IRSA and Pod Identity. */
export class WorkloadIdentity {
  readonly associations = new Map<string, any>();
  private accounts!: Cache;

  constructor(private readonly cluster: ClusterCore & { fargate: Fargate; machines: Hosts }) {}

  /** Registers the admission webhook that every EKS cluster has. */
  async start(): Promise<void> {
    const { kube } = this.cluster;
    this.accounts = Cache.of(kube, "/api/v1/serviceaccounts");
    const review = reviews(async ({ namespace, object }) => {
      const patch = Buffer.from(JSON.stringify(await this.mutate(namespace, object))).toString("base64");
      return { allowed: true, patchType: "JSONPatch", patch };
    });
    const { url, close } = await serve(app(review), { tls: kube.authority.serverCertificate(["127.0.0.1"]) });
    kube.onStop(close);
    const webhook = {
      name: "iam-for-pods.amazonaws.com",
      clientConfig: { url, caBundle: Buffer.from(kube.caCertificate).toString("base64") },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
      timeoutSeconds: 30,
    };
    await kube.api.create({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name: "pod-identity-webhook" },
      webhooks: [webhook],
    });
  }

  credentialsOf(pod: KubeObject): PodCredentials {
    return JSON.parse(pod.metadata.annotations?.[CREDENTIALS] ?? '{"kind":"node-role"}');
  }

  accountHasPermissions(namespace: string, name: string, action?: string): boolean {
    return this.works(this.inject(namespace, name, this.accounts.get(`${namespace}/${name}`)), action);
  }

  /** Only a pod on the host's network reaches the node's role, and only if it was given no other credentials. */
  podHasPermissions(pod: KubeObject, action?: string): boolean {
    const credentials = this.credentialsOf(pod);
    const { machines, fargate, account } = this.cluster;
    const { nodeName, hostNetwork } = pod.spec;
    if (credentials.kind === "node-role") {
      return !!hostNetwork && allows(findRole(account.state, machines.roleOf(nodeName)), action);
    }
    if (credentials.kind === "pod-identity" && fargate.subnetOf(nodeName)) return false;
    const subnetId = machines.subnetOf(nodeName) ?? fargate.subnetOf(nodeName);
    const service = credentials.kind === "irsa" ? "sts" : "eks-auth";
    if (subnetId && unreachable(account.state, subnetId, [service])) return false;
    return this.works(credentials, action, machines.isAuto(nodeName));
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

  private async mutate(namespace: string, pod: KubeObject): Promise<object[]> {
    const { metadata, spec } = this.cluster.fargate.admit(namespace, pod);
    const placed = [
      { op: "add", path: "/metadata", value: metadata },
      { op: "add", path: "/spec", value: spec },
    ];
    // The watch on accounts may lag.
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${spec.serviceAccountName}`;
    const credentials = this.inject(namespace, spec.serviceAccountName, await this.cluster.kube.api.get(path));
    if (credentials.kind === "node-role") return placed;
    const variable =
      credentials.kind === "irsa"
        ? { name: "AWS_ROLE_ARN", value: credentials.roleArn }
        : { name: "AWS_CONTAINER_CREDENTIALS_FULL_URI", value: "http://agent.sandbox.invalid/v1/credentials" };
    const annotations = { ...metadata.annotations, [CREDENTIALS]: JSON.stringify(credentials) };
    const containers = spec.containers.map((one: any) => ({ ...one, env: [...(one.env ?? []), variable] }));
    return [
      ...placed,
      { op: "add", path: "/metadata/annotations", value: annotations },
      { op: "add", path: "/spec/containers", value: containers },
    ];
  }

  private inject(namespace: string, name: string, account: KubeObject): PodCredentials {
    const roleArn = account?.metadata.annotations?.[ROLE_ANNOTATION];
    const age = (now() - this.associationOf(namespace, name)?.createdAt) * 1000;
    const kind =
      age >= this.cluster.account.settings.associationDelayMs ? "pod-identity" : roleArn ? "irsa" : "node-role";
    return { kind, namespace, name, roleArn, uid: account?.metadata.uid };
  }

  private works(
    { kind, namespace, name, uid, roleArn }: PodCredentials,
    action?: string,
    builtInAgent = false,
  ): boolean {
    const { account, issuer, addons } = this.cluster;
    if (!uid || this.accounts.get(`${namespace}/${name}`)?.metadata.uid !== uid) return false;
    if (kind === "irsa") {
      const role = findRole(account.state, roleArn);
      return (
        trustsAccount(account.state, role, issuer, `system:serviceaccount:${namespace}:${name}`) && allows(role, action)
      );
    }
    const role = findRole(account.state, this.associationOf(namespace, name)?.roleArn);
    const agent =
      builtInAgent || addons.has("eks-pod-identity-agent") || this.accounts.get("kube-system/eks-pod-identity-agent");
    return !!agent && trustsService(role, "pods.eks.amazonaws.com", POD_ACTIONS) && allows(role, action);
  }
}
