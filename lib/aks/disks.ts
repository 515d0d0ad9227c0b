import { Construct } from "constructs";
import { Manifest } from "../constructs/manifest";
import { ICluster } from "../model/cluster";
import { hcl } from "../terraform/text";
import { checkPattern, isKnown, requireKnown } from "../util/errors";
import { assignToIdentity } from "./roles";

/** What `AksCluster.addDiskStorageClass` takes. */
export interface AksDiskStorageClassOptions {
  /** The ID of the resource group for the disks. It must be in the cluster's subscription, and outlive this stack. */
  readonly resourceGroupId: string;
  /**
   * The kind of disk, such as `Premium_LRS`.
   * @default "StandardSSD_LRS"
   */
  readonly skuName?: string;
  /**
   * Give the control plane's identity the Contributor role on that group. Turn it off if it has the role already.
   * @default - true, unless the cluster's own `identity` has `assignRoles: false`
   */
  readonly assignRole?: boolean;
}

/** Azure refuses a second assignment of one role on one scope. */
const granted = new WeakMap<ICluster, Map<string, Construct>>();

/** @internal A class whose disks are outside the node resource group, and are retained. */
export function diskStorageClass(
  scope: Construct,
  cluster: ICluster & Construct & { readonly principalId: string },
  name: string,
  { resourceGroupId, skuName = "StandardSSD_LRS", assignRole }: AksDiskStorageClassOptions,
): Manifest {
  requireKnown(scope, "A storage class's name", name);
  checkPattern(
    scope,
    "A storage class's name",
    name,
    /^[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?$/,
    "lower-case letters, digits, hyphens and dots",
  );
  const pattern = /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+$/i;
  checkPattern(
    scope,
    "resourceGroupId",
    resourceGroupId ?? "",
    pattern,
    "an ID such as /subscriptions/…/resourceGroups/disks",
  );
  requireKnown(scope, "assignRole", assignRole);

  const resourceGroup = isKnown(resourceGroupId)
    ? resourceGroupId.split("/")[4]
    : hcl`split("/", ${resourceGroupId})[4]`;
  const storageClass = {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name },
    provisioner: "disk.csi.azure.com",
    parameters: { skuName, resourceGroup },
    reclaimPolicy: "Retain",
    volumeBindingMode: "WaitForFirstConsumer",
    allowVolumeExpansion: true,
  };
  const manifest = new Manifest(scope, `disks_${name}`, {
    cluster,
    stage: cluster.stages.config,
    objects: [storageClass],
  });
  if (!assignRole) return manifest;

  const roles = granted.get(cluster) ?? new Map<string, Construct>();
  const grant = { role: "Contributor", scope: resourceGroupId };
  // With the cluster, as the driver needs it to detach a disk for as long as there are nodes.
  if (!roles.has(resourceGroupId))
    roles.set(resourceGroupId, assignToIdentity(cluster, `disks_${name}_role`, cluster.principalId, grant));
  granted.set(cluster, roles);
  return manifest;
}
