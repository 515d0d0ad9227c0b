// Ports of the machine-learning folders in patterns/ of aws-ia/terraform-aws-eks-blueprints.
import type { Construct } from "constructs";
import { TaintEffect } from "../../../lib";
import type { EksNodeGroupOptions } from "../../../lib/eks";
import { install, type Port, withNodes } from "./support";

/** Ordinary nodes for the system's pods, and a tainted group in one zone for the work. */
function accelerated(scope: Construct, instanceType: string, options: EksNodeGroupOptions): void {
  const cluster = withNodes(scope, { bootstrapSelfManagedAddons: false }, { nodeRepair: true });
  cluster.addAddon("eks-node-monitoring-agent", { beforeNodes: true });
  const key = instanceType.startsWith("trn") ? "aws.amazon.com/neuron" : "nvidia.com/gpu";
  cluster.addNodeGroup("accelerated", {
    instanceTypes: [instanceType],
    subnetIds: [cluster.nodeSubnetIds[0]],
    taints: [{ key, value: "true", effect: TaintEffect.NO_SCHEDULE }],
    nodeConfig: { instance: { localStorage: { strategy: "RAID0" } } },
    nodeRepair: true,
    ...options,
  });
  install(cluster, "device-plugin", ...(options.efa ? ["efa-device-plugin"] : []));
}

const resourceGroupArn = "arn:aws:resource-groups:eu-west-1:111122223333:group/reservations";

export const MACHINE_LEARNING: Record<string, Port> = {
  "aws-neuron-efa": (scope) => accelerated(scope, "trn1.32xlarge", { efa: true }),
  "ml-capacity-block": (scope) =>
    accelerated(scope, "p5e.48xlarge", { efa: true, capacityReservation: { id: "cr-1", capacityBlock: true } }),
  "ml-container-cache": (scope) =>
    accelerated(scope, "g6e.xlarge", {
      extraDisks: [{ deviceName: "/dev/xvdb", snapshotId: "snap-1", sizeGb: 64 }],
      userData: "#!/bin/sh\nmount /dev/xvdb /var/lib/containerd\n",
    }),
  "multi-node-vllm": (scope) => accelerated(scope, "g6e.8xlarge", { efa: true, minSize: 2, maxSize: 5 }),
  "nvidia-gpu-efa": (scope) => accelerated(scope, "p5.48xlarge", { efa: true }),
  "targeted-odcr": (scope) =>
    accelerated(scope, "p5.48xlarge", { efa: true, capacityReservation: { resourceGroupArn } }),
};
