import { createHash } from "node:crypto";
import type { User } from "../../kube/door";
import { AwsError } from "../account";
import { findRole } from "../iam";
import { roleName } from "../identities";
import { ACCOUNT_ID } from "../state";
import { found, inUse, invalid, now } from "./common";
import type { ClusterCore } from "./core";

export const ADMIN_POLICY = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";

/** Unlike `view`, it reads everything, Secrets included. */
const ADMIN_VIEW = "eks:admin-view";

const CLUSTER_ROLES: Record<string, string> = {
  AmazonEKSClusterAdminPolicy: "cluster-admin",
  AmazonEKSAdminPolicy: "admin",
  AmazonEKSEditPolicy: "edit",
  AmazonEKSViewPolicy: "view",
  AmazonEKSAdminViewPolicy: ADMIN_VIEW,
};

/** Access entries and their policies. Each takes a while to work, and stops working at once. */
export class Access {
  readonly entries = new Map<string, any>();
  private readonly associations = new WeakMap<object, Map<string, any>>();
  private readonly working = new WeakSet<object>();

  constructor(private readonly cluster: ClusterCore) {}

  authenticate(token: string): User | undefined {
    const principalArn = this.cluster.account.identities.verify(token, this.cluster.name);
    const entry = this.entries.get(principalArn ?? "");
    if (!entry || !this.working.has(entry)) return undefined;
    const policies = this.policies(entry.principalArn).filter((policy) => this.working.has(policy));
    const groups = policies.map((policy) => groupOf(entry.principalArn, policy));
    return { name: entry.username, groups: [...entry.kubernetesGroups, ...groups] };
  }

  admitsNodes(roleArn: string): boolean {
    return this.entries.get(roleArn)?.type.startsWith("EC2") ?? false;
  }

  get(principalArn: string): any {
    return found(this.entries.get(principalArn), "The specified principalArn could not be found.");
  }

  create(request: any): any {
    const { principalArn, type = "STANDARD", kubernetesGroups = [] } = request;
    if (this.cluster.description.accessConfig.authenticationMode === "CONFIG_MAP") {
      const message = "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP].";
      throw new AwsError("InvalidRequestException", message);
    }
    if (this.entries.has(principalArn))
      throw inUse("The specified access entry resource is already in use on this cluster.");
    if (!/^arn:[\w-]+:iam::\d+:(role|user)\//.test(principalArn))
      throw invalid("The principalArn parameter format is not valid");
    if (principalArn.includes(`:${ACCOUNT_ID}:role/`) && !findRole(this.cluster.account.state, principalArn)) {
      throw invalid(`The principal ${principalArn} is not in IAM. A test can create it with aws.credentials(name).`);
    }
    if (type !== "STANDARD" && kubernetesGroups.length > 0) throw invalid(`An entry of type ${type} takes no groups.`);
    return this.admit(request);
  }

  /** Adds an entry without checks, as EKS does for the creator and for a node group's role. */
  admit(request: any, delayMs?: number): any {
    const { principalArn, type = "STANDARD", kubernetesGroups = [], tags = {} } = request;
    const node = type !== "STANDARD";
    const entry = {
      clusterName: this.cluster.name,
      accessEntryArn: this.cluster.arnOf("access-entry", roleName(principalArn)),
      username: request.username ?? (node ? "system:node:{{EC2PrivateDNSName}}" : principalArn),
      kubernetesGroups: node ? ["system:nodes"] : kubernetesGroups,
      principalArn,
      type,
      tags,
      createdAt: now(),
      modifiedAt: now(),
    };
    this.entries.set(principalArn, entry);
    this.associations.set(entry, new Map());
    this.cluster.record(`eks access entry created ${roleName(principalArn)}`, entry);
    this.later(delayMs, () => this.working.add(entry));
    return entry;
  }

  update(principalArn: string, { kubernetesGroups = [], username }: any): any {
    return Object.assign(this.get(principalArn), { kubernetesGroups, ...(username && { username }) });
  }

  async delete(principalArn: string): Promise<void> {
    for (const { policyArn } of this.policies(principalArn)) await this.disassociate(principalArn, policyArn);
    this.entries.delete(principalArn);
    this.cluster.record(`eks access entry deleted ${roleName(principalArn)}`);
  }

  policies(principalArn: string): any[] {
    return [...this.associations.get(this.get(principalArn))!.values()];
  }

  async associate(principalArn: string, { policyArn, accessScope }: any, delayMs?: number): Promise<object> {
    const entry = this.get(principalArn);
    if (!["STANDARD", "EC2"].includes(entry.type))
      throw invalid("Access policies need an entry of type STANDARD or EC2.");
    const policy = {
      policyArn,
      accessScope: { namespaces: [], ...accessScope },
      associatedAt: now(),
      modifiedAt: now(),
    };
    found(
      /^arn:[\w-]+:eks::aws:cluster-access-policy\/Amazon/.exec(policyArn) ?? undefined,
      "The policyArn could not be found.",
    );
    const policies = this.associations.get(entry)!.set(policyArn, policy);
    await this.bind(groupOf(principalArn, policy), policy);
    this.later(delayMs, () => {
      if (policies.get(policyArn) !== policy) return;
      this.working.add(policy);
      this.cluster.record(`eks access granted ${roleName(principalArn)}`, policy);
    });
    return { clusterName: this.cluster.name, principalArn, associatedAccessPolicy: policy };
  }

  async disassociate(principalArn: string, policyArn: string): Promise<void> {
    const policies = this.associations.get(this.get(principalArn))!;
    found(policies.get(policyArn), "The specified policyArn could not be found.");
    policies.delete(policyArn);
    this.cluster.record(`eks access revoked ${roleName(principalArn)}`, policyArn);
  }

  /** EKS has an authorizer of its own. Here each association is a group, bound to the nearest built-in role. */
  private async bind(group: string, { policyArn, accessScope }: any): Promise<void> {
    const name = CLUSTER_ROLES[roleName(policyArn)];
    if (!name || group === "system:masters") return;
    const apiGroup = "rbac.authorization.k8s.io";
    if (name === ADMIN_VIEW) {
      const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] }];
      await this.cluster.kube.api.apply({
        apiVersion: `${apiGroup}/v1`,
        kind: "ClusterRole",
        metadata: { name },
        rules,
      });
    }
    for (const namespace of accessScope.type === "cluster" ? [undefined] : accessScope.namespaces) {
      if (namespace && !(await this.cluster.kube.api.get(`/api/v1/namespaces/${namespace}`))) continue;
      await this.cluster.kube.api.apply({
        apiVersion: `${apiGroup}/v1`,
        kind: namespace ? "RoleBinding" : "ClusterRoleBinding",
        metadata: { name: group, namespace },
        roleRef: { apiGroup, kind: "ClusterRole", name },
        subjects: [{ apiGroup, kind: "Group", name: group }],
      });
    }
  }

  private later(delayMs = this.cluster.account.settings.accessDelayMs, action: () => unknown): void {
    if (delayMs === 0) action();
    else setTimeout(action, delayMs).unref();
  }
}

function groupOf(principalArn: string, { policyArn, accessScope }: any): string {
  if (roleName(policyArn) === roleName(ADMIN_POLICY) && accessScope.type === "cluster") return "system:masters";
  const hash = createHash("sha256").update(JSON.stringify([principalArn, policyArn, accessScope]));
  return `eks:${hash.digest("hex").slice(0, 12)}`;
}
