import { goesWithCluster } from "../../../lib/runtime/teardown/azure-disks";

const disk = (group: string) => `/subscriptions/1/resourceGroups/${group}/providers/Microsoft.Compute/disks/pvc-1`;

test.each([
  ["disk.csi.azure.com", disk("mc_RG_a_westeurope"), true],
  ["disk.csi.azure.com", disk("disks"), false],
  ["file.csi.azure.com", "MC_rg_a_westeurope#account#share###shop", true],
  ["file.csi.azure.com", "#account#share", true],
  ["blob.csi.azure.com", "data#account#container", false],
  ["nfs.csi.k8s.io", "#server#share", false],
])("a volume of %s at %s goes with the cluster: %s", (driver, handle, expected) => {
  const volume: any = { driver, handle };
  expect(goesWithCluster(volume, { diskLoss: "refuse", nodeResourceGroup: "MC_rg_a_westeurope" })).toBe(expected);
  expect(goesWithCluster(volume, {})).toBe(false);
});
