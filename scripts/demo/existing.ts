import { CloudController, KubeCluster, kubeconfig, Kubelet } from "../../test/sandbox";
import type { Scenario } from "./scenario";

export const existingNginx: Scenario = {
  example: "existing-nginx",
  summary: "An nginx pod and its load balancer, on a cluster whose API, permissions and node all come late.",
  events: /^(permissions granted|node ready|pod ready|pod removed) /,
  async start(timeline) {
    const kube = await KubeCluster.start({ timeline, open: false });
    const [kubelet, cloud] = [await Kubelet.start(kube), await CloudController.start(kube)];
    await kubelet.addNode("worker", { ready: false });
    return {
      project: { files: { kubeconfig: kubeconfig([kube.context({ user: { token: kube.issueToken("deployer") } })]) } },
      delays: [
        [/Waiting for .* refuses connections/, () => kube.door.open()],
        [/Waiting for permission to/, () => kube.grant("deployer")],
        [/Waiting for Ready nodes/, () => kubelet.setReady("worker")],
      ],
      inventory: async () => [
        ...kubelet.pods().map(({ metadata }) => `Pod ${metadata.namespace}/${metadata.name}`),
        ...cloud.loadBalancers.map((owner) => `the load balancer of ${owner}`),
      ],
      stop: () => kube.stop(),
    };
  },
};
