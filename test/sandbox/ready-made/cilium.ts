import { crd } from "../../../lib/rehearsal/sandbox/controllers/definitions";
import type { Site } from "./site";

/** No agent is ready before the operator works, which registers the CRDs and, on EKS, needs its role for ENI mode. */
export function startCilium(site: Site): void {
  const { kube, kubelet, eks } = site;
  const operator = { labels: { app: "cilium-operator" } };
  let registered = false;
  kubelet.hold((pod) => !registered && pod.metadata.labels?.app === "cilium");
  site.loop(async () => {
    if (registered || !kubelet.hasReadyPod(operator)) return;
    if (
      eks &&
      site.values("cilium-operator").eni?.enabled &&
      !eks.podHasPermissions(operator, "ec2:CreateNetworkInterface")
    )
      return;
    await kube.api.apply(crd("cilium.io/v2", "CiliumNode", { scope: "Cluster" }));
    await kube.api.apply(crd("cilium.io/v2", "CiliumNetworkPolicy", { plural: "ciliumnetworkpolicies" }));
    site.record("cilium operator started");
    registered = true;
  });
}
