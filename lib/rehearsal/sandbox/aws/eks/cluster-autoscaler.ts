import { autoscale, type Offer } from "../../nodes/autoscaler";
import { isReady } from "../../nodes/pods";
import type { ClusterCore } from "./core";
import { type Machines, typeOf } from "./machines";
import type { NodeGroups } from "./node-groups";

/** While the pod of its chart runs, a group that is at rest below its maximum can grow. Auto Scaling picks the zone. */
export function runClusterAutoscaler(cluster: ClusterCore & { machines: Machines; nodeGroupApi: NodeGroups }): void {
  const { kube, kubelet, machines, nodeGroups, nodeGroupApi } = cluster;
  const offersOf = async ([name, group]: [string, any]): Promise<Offer[]> => {
    const { desiredSize, maxSize } = group.scalingConfig;
    const own = nodeGroupApi.joined(name);
    if (group.status !== "ACTIVE" || own.length !== desiredSize || desiredSize >= maxSize) return [];
    const { size, labels: typed } = await typeOf(group);
    const { labels, taints } = nodeGroupApi.marks(group);
    const launch = () => void nodeGroupApi.grow(name, desiredSize + 1);
    return group.subnets.map((id: string) => ({
      size,
      taints,
      launch,
      labels: { ...machines.labelsIn(id), ...typed, ...labels },
    }));
  };
  autoscale(kube, async () => {
    const runs = kubelet.pods().some((pod) => pod.metadata.name.includes("cluster-autoscaler") && isReady(pod));
    return runs ? (await Promise.all([...nodeGroups].map(offersOf))).flat() : [];
  });
}
