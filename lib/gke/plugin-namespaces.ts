import { TerraformResource } from "cdktf";
import { membersOf } from "../model/member";
import { typeOf } from "../terraform/elements";
import { warn } from "../util/errors";
import { IGkeCluster } from "./types";

/**
 * `plugins` is destroyed after the last node. metrics-server has then gone, so discovery fails and Kubernetes finishes
 * deleting no namespace.
 * @internal
 */
export function warnOfEarlyNamespaces(cluster: IGkeCluster): void {
  // A validation, because only the wiring knows each resource's stage.
  const validate = (): string[] => {
    for (const member of membersOf(cluster, cluster.stages.plugins)) {
      const isNamespace =
        /^kubernetes_namespace(_v1)?$/.test(typeOf(member)) && TerraformResource.isTerraformResource(member);
      if (!isNamespace) continue;
      warn(
        member,
        "A destroy deletes this namespace after GKE's last node, when it stays Terminating until Terraform times out.",
        "Declare it in a Manifest, which does not wait in the plugins stage, or move it to a later stage.",
      );
    }
    return [];
  };
  cluster.node.addValidation({ validate });
}
