/** What a chart finds in a cluster that is yet to be created: the kinds that charts ask about, and no object. */
import { groupOf, isClusterWide } from "../../protocol/kinds";

const VERSION = { major: "1", minor: "34", gitVersion: "v1.34.0" };
const KINDS: Record<string, string> = {
  v1: "ConfigMap Namespace Node PersistentVolumeClaim Pod Secret Service ServiceAccount",
  "apps/v1": "DaemonSet Deployment StatefulSet",
  "batch/v1": "CronJob Job",
  "autoscaling/v2": "HorizontalPodAutoscaler",
  "policy/v1": "PodDisruptionBudget",
  "networking.k8s.io/v1": "Ingress IngressClass NetworkPolicy",
  "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
  "admissionregistration.k8s.io/v1":
    "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingWebhookConfiguration",
  "apiextensions.k8s.io/v1": "CustomResourceDefinition",
  "apiregistration.k8s.io/v1": "APIService",
  "scheduling.k8s.io/v1": "PriorityClass",
  "storage.k8s.io/v1": "CSIDriver StorageClass",
};

/** The answer to a GET. Undefined means not found. */
export function emptyCluster(path: string): object | undefined {
  if (path === "/version") return VERSION;
  if (path === "/api") return { kind: "APIVersions", versions: ["v1"] };
  if (path === "/apis") {
    const groups = Object.keys(KINDS)
      .slice(1)
      .map((groupVersion) => {
        const [name, version] = groupVersion.split("/");
        return { name, versions: [{ groupVersion, version }], preferredVersion: { groupVersion, version } };
      });
    return { apiVersion: "v1", kind: "APIGroupList", groups };
  }
  const groupVersion = path.replace(/^\/apis?\//, "");
  const resources = KINDS[groupVersion]?.split(" ").map((kind) => ({
    kind,
    name: `${kind.toLowerCase().replace(/s$/, "se").replace(/y$/, "ie")}s`,
    namespaced: !isClusterWide(`${groupOf(groupVersion)}/${kind}`),
    verbs: ["get", "list", "create"],
  }));
  return resources && { apiVersion: "v1", kind: "APIResourceList", groupVersion, resources };
}
