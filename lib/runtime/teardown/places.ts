import { insist } from "../cluster/calls";
import type { Session } from "../cluster/session";
import type { Condition, KubeObject } from "../kube/types";
import type { Place, Requirement, Taint } from "./scheduling";

type Node = KubeObject<{ taints?: Taint[]; unschedulable?: boolean }, { conditions?: Condition[] }>;
type NodePool = KubeObject<{
  template?: {
    metadata?: { labels?: Record<string, string> };
    spec?: { taints?: Taint[]; requirements?: Requirement[] };
  };
}>;

const CORDON: Taint = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };
/** Labels that the kubelet or the cloud gives a node, whatever its pool says. */
const WELL_KNOWN = /(^|\.)(kubernetes\.io|k8s\.io|k8s\.aws|karpenter\.sh|amazonaws\.com|azure\.com)\//;

export interface Places {
  readonly nodes: (Place & { readonly ready: boolean })[];
  readonly pools: (Place & { readonly pool: string })[];
  /** An autoscaler whose node groups cannot be read from inside the cluster. */
  readonly opaque?: string;
}

/** Where a pod could run, now or once an autoscaler has acted. */
export async function readPlaces(session: Session): Promise<Places> {
  let opaque: string | undefined;
  const nodes = await session.collect(
    { apiGroup: "", kind: "Node" },
    {},
    ({ name, labels }, { spec, status }: Node) => {
      if (labels["eks.amazonaws.com/compute-type"] === "fargate") opaque = "Fargate";
      return {
        name,
        ready: !!status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True"),
        taints: [...(spec?.taints ?? []), ...(spec?.unschedulable ? [CORDON] : [])],
        label: (key: string) => [labels[key]],
      };
    },
  );
  const pools = await session.collect(
    { apiGroup: "karpenter.sh", kind: "NodePool" },
    {},
    (item, { spec }: NodePool) => {
      const { metadata, spec: template } = spec?.template ?? {};
      const labels: Record<string, string> = { ...metadata?.labels, "karpenter.sh/nodepool": item.name };
      const label: Place["label"] = (key) => {
        const requirement = template?.requirements?.find((one) => one.key === key);
        if (key in labels) return [labels[key]];
        if (requirement?.operator === "In") return requirement.values ?? [];
        return requirement || WELL_KNOWN.test(key) ? "any" : [undefined];
      };
      return !item.deleting && { pool: item.name, taints: template?.taints ?? [], label };
    },
  );
  const status = await insist(() =>
    session.client.get("/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status"),
  );
  return { nodes, pools, opaque: status ? "the cluster autoscaler" : opaque };
}
