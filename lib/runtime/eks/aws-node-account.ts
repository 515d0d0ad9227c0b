import { ROLE_ANNOTATION } from "../../protocol/eks-input";
import type { KubeClient } from "../kube/client";
import type { KubeObject, Metadata } from "../kube/types";

export const ACCOUNTS = "/api/v1/namespaces/kube-system/serviceaccounts";
export const ACCOUNT = `${ACCOUNTS}/aws-node`;

const CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps";
const BACKUP_NAME = "kube-lifecycle-aws-node";
const BACKUP = `${CONFIG_MAPS}/${BACKUP_NAME}`;

export interface Account {
  readonly metadata: Metadata & { readonly managedFields?: { manager?: string; fieldsV1?: unknown }[] };
  readonly automountServiceAccountToken?: boolean;
  readonly imagePullSecrets?: unknown[];
  readonly secrets?: unknown[];
}

/** Kept in the cluster, so that it outlives a destroy that is interrupted between the deletion and the restore. */
export interface Backup {
  /** The account as JSON, fit to be created again. */
  readonly account?: string;
  /** Empty if it had none. Absent if the deploy never got as far as changing it. */
  readonly previousRole?: string;
  /** The deployment that has changed it, and the path of its cluster. */
  readonly owner?: string;
  readonly ownerPath?: string;
}

export function isForeign(backup: Backup, owner: string | undefined): boolean {
  return backup.owner !== undefined && backup.owner !== owner;
}

export function roleOf(account: Account): string | undefined {
  return account.metadata.annotations?.[ROLE_ANNOTATION];
}

export function copyOf({ metadata, automountServiceAccountToken, imagePullSecrets, secrets }: Account): string {
  const { name, labels, annotations } = metadata;
  return JSON.stringify({
    metadata: { name, labels, annotations },
    automountServiceAccountToken,
    imagePullSecrets,
    secrets,
  });
}

export async function readBackup(client: KubeClient): Promise<Backup> {
  return (await client.get<KubeObject & { data?: Backup }>(BACKUP))?.data ?? {};
}

/** Leaves alone the fields that are not given. */
export async function writeBackup(client: KubeClient, data: Backup): Promise<void> {
  if (await client.patch(BACKUP, { data })) return;
  await client.create(CONFIG_MAPS, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: BACKUP_NAME }, data });
}

export async function deleteBackup(client: KubeClient): Promise<void> {
  await client.delete(BACKUP);
}
