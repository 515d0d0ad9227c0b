// Ports of the folders in examples/ of terraform-aws-modules/terraform-aws-eks.
import { Karpenter } from "../../../lib/controllers";
import { EksIdentityType } from "../../../lib/eks";
import { bare, type Port, withNodes } from "./support";

const SYSTEMS = {
  al2023: { nodeConfig: { kubelet: { config: { shutdownGracePeriod: "30s" } } } },
  bottlerocket: { amiType: "BOTTLEROCKET_x86_64", userData: '[settings.kernel]\nlockdown = "integrity"\n' },
};

export const MODULE: Record<string, Port> = {
  "eks-auto-mode"(scope) {
    bare(scope, { autoMode: true, autoModeNodePools: ["general-purpose"] });
    bare(scope, { autoMode: true, autoModeNodePools: [] }, "custom").addNodePool("own");
  },
  "eks-managed-node-group"(scope) {
    for (const [id, options] of Object.entries(SYSTEMS)) withNodes(scope, {}, options, id);
  },
  "module-karpenter"(scope) {
    const props = { controlPlaneTier: "standard", identityType: EksIdentityType.POD_IDENTITY };
    const cluster = withNodes(scope, props, { amiType: "BOTTLEROCKET_x86_64", minSize: 2 });
    const nodeRights = { managedPolicyNames: ["AmazonSSMManagedInstanceCore"] };
    new Karpenter(scope, "karpenter", { cluster, nodeRights }).addNodePool("apps");
  },
  "self-managed-node-group"(scope) {
    for (const [id, options] of Object.entries(SYSTEMS)) {
      bare(scope, { tags: { example: id } }, id).addSelfManagedNodeGroup("example", {
        instanceType: "m6i.large",
        maxSize: 5,
        ...options,
      });
    }
  },
};
