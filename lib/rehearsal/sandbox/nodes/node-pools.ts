/** Karpenter's NodePools, which EKS Auto Mode and AKS's node auto-provisioning have too. */
import type { KubeObject } from "../kube/api";
import type { KubeCluster } from "../kube/cluster";
import { Cache, reconcile } from "../kube/reconciler";
import { autoscale, zonesOf } from "./autoscaler";
import type { Requirement, Shape } from "./demand";
import type { Kubelet } from "./kubelet";
import { amountOf, INSTANCE_TYPE, type Labels, LARGEST, ZONE } from "./machine";
import { azureSize, ec2Size } from "./machine-types";

export const POOLS = "/apis/karpenter.sh/v1/nodepools";
const POOL_LABEL = "karpenter.sh/nodepool";

/** The labels that describe a machine, and so follow from Karpenter's choice of one. */
const WELL_KNOWN =
  /^(kubernetes\.io\/(os|arch)|karpenter\.sh\/capacity-type)$|^(node|topology)\.|^(karpenter\.(k8s\.aws|azure\.com)|eks\.amazonaws\.com)\/(instance|sku)-/;

/**
 * One for each instance type that the pool names. With none named, the largest that its limits allow. A limit caps each
 * node, and not their sum as in Karpenter.
 */
export async function shapesOf({ metadata, spec: { template, limits } }: KubeObject, marks: Labels): Promise<Shape[]> {
  const requirements: Requirement[] = template?.spec?.requirements ?? [];
  const own: Labels = { ...template?.metadata?.labels, [POOL_LABEL]: metadata.name };
  const types = requirements.find(({ key, operator }) => key === INSTANCE_TYPE && operator === "In")?.values;
  const chooses = (key: string) =>
    !own[key] && !(types && key === INSTANCE_TYPE) && (WELL_KNOWN.test(key) || requirements.some((r) => r.key === key));
  const shapeOf = async (type?: string): Promise<Shape> => {
    const machine = !type ? LARGEST : /^Standard_/i.test(type) ? azureSize(type) : await ec2Size(type);
    const [cpu, memory] = (["cpu", "memory"] as const).map((name) =>
      Math.min(machine[name], amountOf(limits?.[name] ?? machine[name])),
    );
    const labels = { ...marks, ...own, ...(type && { [INSTANCE_TYPE]: type }) };
    return { labels, taints: template?.spec?.taints, size: { ...machine, cpu, memory }, chooses, requirements };
  };
  return Promise.all((types ?? [undefined]).map(shapeOf));
}

/** `<prefix>-<pool>`, with a number from the second on. */
export function freeName(prefix: string, pool: KubeObject, taken: { has(name: string): boolean }): string {
  const base = `${prefix}-${pool.metadata.name}`;
  for (let number = 1; ; number++) {
    const name = number === 1 ? base : `${base}-${number}`;
    if (!taken.has(name)) return name;
  }
}

/** While it `runs`, the pools launch nodes for the pods that wait. A node goes with its pool, unless that is built in. */
export function runKarpenter(kube: KubeCluster, kubelet: Kubelet, runs: () => boolean, builtIn: KubeObject[] = []) {
  const launched = new Set<string>();
  autoscale(kube, async () => {
    if (!runs()) return [];
    const pools: KubeObject[] = [...((await kube.api.get(POOLS))?.items ?? []), ...builtIn];
    const offers = pools.flatMap((pool) =>
      zonesOf(kubelet.nodes()).map(async (zone) =>
        (await shapesOf(pool, { [ZONE]: zone })).map((shape) => ({
          ...shape,
          launch: (labels: Labels) => {
            const name = freeName("karpenter", pool, launched);
            launched.add(name);
            return kubelet.addNode(name, { ...shape, labels, ready: true });
          },
        })),
      ),
    );
    return (await Promise.all(offers)).flat();
  });
  reconcile(kube, Cache.of(kube, "/api/v1/nodes"), async ({ metadata: { name, labels } }) => {
    if (!launched.has(name) || builtIn.some(({ metadata }) => metadata.name === labels[POOL_LABEL])) return;
    if (await kube.api.get(`${POOLS}/${labels[POOL_LABEL]}`)) return;
    await kubelet.removeNode(name);
    launched.delete(name);
  });
}
