import { IConstruct } from "constructs";
import { checkResourceId, partOfId, VAULT } from "../../terraform/azure-ids";
import { ICluster, IWorkloadIdentity, WorkloadIdentityOptions } from "../..";
import type { AksGrant } from "../../aks/types";
import type { IEksCluster, PolicyStatement } from "../../eks/types";
import type { GkeGrant } from "../../gke/types";
import { hcl } from "../../terraform/text";
import { checkPattern, fail, isKnown, requireKnown } from "../../util/errors";
import { isAks, isEks, isGke } from "../support/platform";
import { actions, allow } from "../support/policy";
import { Values } from "../support/values";
import { AwsSecretStoreOptions, StoreSource } from "./store";

interface Access {
  readonly identity?: IWorkloadIdentity;
  /** The `spec.provider` of each store. None names credentials, so the controller uses its own. */
  readonly providers: Values[];
}

export function grantAccess(
  scope: IConstruct,
  cluster: ICluster,
  account: WorkloadIdentityOptions,
  stores: StoreSource[],
): Access {
  const statements: PolicyStatement[] = [];
  // By what they are on, as two stores may read one vault or project, and a cloud takes each grant only once.
  const onAzure = new Map<string, [string, AksGrant]>();
  const onGoogle = new Map<string, [string, GkeGrant]>();

  const providers = stores.map((store) => {
    // Named after what it is on where that is known, so that a grant stays while the stores come and go.
    const keyOf = (target: string): string => (isKnown(target) ? `on-${target.toLowerCase()}` : `store-${store.name}`);
    if (store.factory === "keyVault" && isAks(cluster)) {
      const { vaultId: id = "" } = store;
      checkResourceId(scope, `The vaultId of ${store.name}`, id, VAULT);
      const vault = partOfId(id, "name");
      if (!onAzure.has(id)) onAzure.set(id, [keyOf(vault), { role: "Key Vault Secrets User", scope: id }]);
      return { azurekv: { authType: "WorkloadIdentity", vaultUrl: `https://${vault}.vault.azure.net` } };
    }
    if (store.factory === "google" && isGke(cluster)) {
      const { project = cluster.project } = store;
      const key = project === cluster.project ? "own-project" : keyOf(project);
      if (!onGoogle.has(project)) onGoogle.set(project, [key, { role: "roles/secretmanager.secretAccessor", project }]);
      return { gcpsm: { projectID: project } };
    }
    if ((store.factory === "secretsManager" || store.factory === "parameterStore") && isEks(cluster)) {
      const isManager = store.factory === "secretsManager";
      cluster.requireAwsServices(isManager ? "secretsmanager" : "ssm");
      statements.push(...awsStatements(scope, cluster, store, isManager));
      const service = isManager ? "SecretsManager" : "ParameterStore";
      return { aws: { service, region: store.region ?? cluster.region } };
    }
    return fail(
      scope,
      `${store.name} is a SecretStore.${store.factory}, which a cluster of the platform "${cluster.platform}" has no identity for.`,
      "Use a store of the cluster's own cloud, or declare a ClusterSecretStore with credentials in a Manifest.",
    );
  });

  const granting = <T>(grants: Map<string, [string, T]>): WorkloadIdentityOptions & { grants: Record<string, T> } => ({
    ...account,
    grants: Object.fromEntries(grants.values()),
  });
  if (stores.length === 0) return { providers };
  if (isEks(cluster))
    return { providers, identity: cluster.addWorkloadIdentity("controller", { ...account, statements }) };
  if (isAks(cluster)) return { providers, identity: cluster.addWorkloadIdentity("controller", granting(onAzure)) };
  return {
    providers,
    identity: isGke(cluster) ? cluster.addWorkloadIdentity("controller", granting(onGoogle)) : undefined,
  };
}

function awsStatements(
  scope: IConstruct,
  { partition, accountId, region: ownRegion }: IEksCluster,
  { name, keys = [], arns = [], kmsKeyArns = [], region = ownRegion }: AwsSecretStoreOptions,
  isManager: boolean,
): PolicyStatement[] {
  for (const [prop, list] of Object.entries({ keys, arns, kmsKeyArns })) {
    requireKnown(scope, `The ${prop} of ${name}`, list);
    const [pattern, rule] = prop === "keys" ? [/^[\w/+=.@*-]+$/, 'a name such as "shop/*"'] : [/^arn:\S+$/, "an ARN"];
    for (const one of list) checkPattern(scope, `One of the ${prop} of ${name}`, one, pattern, rule);
  }
  if (keys.length + arns.length === 0) {
    fail(scope, `The store ${name} may read nothing.`, 'Give it keys, such as ["shop/*"], or arns.');
  }
  const arnOf = (key: string): string => {
    // AWS ends a secret's ARN with six characters of its own.
    if (isManager) return `arn:${partition}:secretsmanager:${region}:${accountId}:secret:${key}-??????`;
    const path = isKnown(key) ? key.replace(/^\//, "") : hcl`trimprefix(${key}, "/")`;
    return `arn:${partition}:ssm:${region}:${accountId}:parameter/${path}`;
  };
  const reads = isManager
    ? actions("secretsmanager:", "GetSecretValue DescribeSecret GetResourcePolicy ListSecretVersionIds")
    : actions("ssm:", "GetParameter GetParameters GetParametersByPath ListTagsForResource");
  // For `dataFrom.find`. These take no resource, and give out no value that the others do not allow.
  const searches = isManager
    ? actions("secretsmanager:", "ListSecrets BatchGetSecretValue")
    : ["ssm:DescribeParameters"];
  return [
    allow(reads, [...keys.map(arnOf), ...arns]),
    allow(searches, ["*"]),
    ...(kmsKeyArns.length > 0 ? [allow(["kms:Decrypt"], kmsKeyArns)] : []),
  ];
}
