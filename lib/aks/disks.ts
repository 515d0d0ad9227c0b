import { Construct } from "constructs";
import { Manifest } from "../constructs/manifest";
import { ICluster } from "../model/cluster";
import { partOfId } from "../terraform/azure-ids";
import { checkPattern, requireKnown } from "../util/errors";
import { assignToIdentity } from "./roles";

/** A resource group for disks or their snapshots. */
export interface AksDiskGroupOptions {
  /** The group's ID. It must be in the cluster's subscription, and outlive this stack. */
  readonly resourceGroupId: string;
  /**
   * Give the control plane's identity the Contributor role on that group. Turn it off if it has the role already.
   * @default - true, unless the cluster's own `identity` has `assignRoles: false`
   */
  readonly assignRole?: boolean;
}

/** What `AksCluster.addDiskStorageClass` takes. */
export interface AksDiskStorageClassOptions extends AksDiskGroupOptions {
  /**
   * The kind of disk, such as `Premium_LRS`.
   * @default "StandardSSD_LRS"
   */
  readonly skuName?: string;
}

type Owner = ICluster & Construct & { readonly principalId: string; readonly homeScope: Construct };

const DRIVER = "disk.csi.azure.com";

/** Azure refuses a second assignment of one role on one scope. */
const granted = new WeakMap<ICluster, Set<string>>();

/** @internal A class whose disks are outside the node resource group, and are retained. */
export function diskStorageClass(cluster: Owner, name: string, options: AksDiskStorageClassOptions): Manifest {
  checkClass(cluster.homeScope, "A storage class's name", name, options);
  return declare(cluster, `disks_${name}`, options, {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name },
    provisioner: DRIVER,
    parameters: {
      skuName: options.skuName ?? "StandardSSD_LRS",
      resourceGroup: partOfId(options.resourceGroupId, "resourceGroup"),
    },
    reclaimPolicy: "Retain",
    volumeBindingMode: "WaitForFirstConsumer",
    allowVolumeExpansion: true,
  });
}

/** @internal The same for snapshots, which otherwise go to the group of their disk. */
export function diskSnapshotClass(cluster: Owner, name: string, options: AksDiskGroupOptions): Manifest {
  checkClass(cluster.homeScope, "A snapshot class's name", name, options);
  return declare(cluster, `snapshots_${name}`, options, {
    apiVersion: "snapshot.storage.k8s.io/v1",
    kind: "VolumeSnapshotClass",
    metadata: { name },
    driver: DRIVER,
    parameters: { resourceGroup: partOfId(options.resourceGroupId, "resourceGroup") },
    deletionPolicy: "Retain",
  });
}

function declare(cluster: Owner, id: string, group: AksDiskGroupOptions, object: Record<string, unknown>): Manifest {
  const manifest = new Manifest(cluster.homeScope, id, { cluster, stage: cluster.stages.config, objects: [object] });
  const groups = granted.get(cluster) ?? new Set<string>();
  if (!group.assignRole || groups.has(group.resourceGroupId)) return manifest;
  // With the cluster, as the driver needs it to detach a disk for as long as there are nodes.
  assignToIdentity(cluster, `${id}_role`, cluster.principalId, { role: "Contributor", scope: group.resourceGroupId });
  granted.set(cluster, groups.add(group.resourceGroupId));
  return manifest;
}

function checkClass(scope: Construct, label: string, name: string, group: AksDiskGroupOptions): void {
  requireKnown(scope, label, name);
  checkPattern(
    scope,
    label,
    name,
    /^[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?$/,
    "lower-case letters, digits, hyphens and dots",
  );
  const [pattern, rule] = [
    /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+$/i,
    "an ID such as /subscriptions/…/resourceGroups/disks",
  ];
  checkPattern(scope, "resourceGroupId", group.resourceGroupId ?? "", pattern, rule);
  requireKnown(scope, "assignRole", group.assignRole);
}
