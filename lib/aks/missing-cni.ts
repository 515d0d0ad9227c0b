import { membersOf } from "../model/member";
import { typeOf } from "../terraform/elements";
import { describe } from "../util/errors";
import { IAksCluster } from "./types";

/** With nothing in `plugins` that could be a CNI, a deploy would build the cluster and then wait for nodes in vain. */
export function missingCni(cluster: IAksCluster): string[] {
  if (cluster.orderingOnly) return [];
  const plugins = membersOf(cluster, cluster.stages.plugins);
  if (plugins.some((member) => !/^azurerm_(subnet|role_assignment|\w+_identity)/.test(typeOf(member)))) return [];
  const problem = "cni is AksCni.bringYourOwn(), but the plugins stage installs nothing, so no node would turn Ready.";
  return [describe(cluster, problem, "Add Cilium, or a chart with stage: cluster.stages.plugins.")];
}
