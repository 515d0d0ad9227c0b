import { IConstruct } from "constructs";
import { describe } from "../util/errors";
import { AksClusterProps } from "./cluster-props";
import { AksNetworkPolicy, CniSpec } from "./cni";
import { Pool } from "./pool";

/** Why AKS would refuse this pool in this cluster, if it would. */
export function poolConflict(scope: IConstruct, pool: Pool, props: AksClusterProps, cni: CniSpec): string[] {
  const conflict = (problem: string, remedy: string): string[] => [
    describe(scope, `The pool "${pool.label}" ${problem}.`, remedy),
  ];
  if (props.nodeAutoProvisioning && pool.autoscales) {
    return conflict("autoscales, but the cluster has nodeAutoProvisioning", "Remove the pool's maxSize.");
  }
  if (!pool.isWindows) return [];
  if (props.nodeAutoProvisioning) {
    return conflict("runs Windows, but the cluster has nodeAutoProvisioning", "Remove one of them.");
  }
  if (cni.kind !== "own" && cni.policy !== AksNetworkPolicy.CILIUM) return [];
  const which = cni.kind === "own" ? "a CNI of your own" : "Cilium";
  const remedy = "Create the cluster with cni: AksCni.overlay({ policy: AksNetworkPolicy.CALICO }).";
  return conflict(`runs Windows, which AKS does not support with ${which}`, remedy);
}
