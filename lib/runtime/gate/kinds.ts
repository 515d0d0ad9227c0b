/** What the gate knows about kinds, each as `group/kind`. */
import { DATA_KINDS } from "../../protocol/release-input";
import { controllerOf, Item, kindOf } from "../cluster/item";

export const [CLAIM, VOLUME, DEFINITION, NAMESPACE] = DATA_KINDS;
export const SECRET = "/Secret";

/** Deleting one of these loses nothing that its source cannot make again. `*` stands for all kinds of a group. */
const HARMLESS = [
  ..."ConfigMap Secret Service ServiceAccount Endpoints Pod PodTemplate ReplicationController LimitRange ResourceQuota"
    .split(" ")
    .map((kind) => `/${kind}`),
  ..."Deployment DaemonSet ReplicaSet ControllerRevision".split(" ").map((kind) => `apps/${kind}`),
  ..."batch autoscaling policy".split(" ").map((group) => `${group}/*`),
  ..."networking gateway.networking discovery rbac.authorization admissionregistration apiregistration scheduling coordination node autoscaling"
    .split(" ")
    .map((group) => `${group}.k8s.io/*`),
  ..."StorageClass CSIDriver".split(" ").map((kind) => `storage.k8s.io/${kind}`),
  ..."ServiceMonitor PodMonitor Probe PrometheusRule".split(" ").map((kind) => `monitoring.coreos.com/${kind}`),
  "cert-manager.io/*",
  "traefik.io/*",
  "argoproj.io/AppProject",
];

/** What a controller makes as a part of its owner, often without that owner's labels. */
const PARTS = [
  "/Pod",
  "/Endpoints",
  "apps/ReplicaSet",
  "apps/ControllerRevision",
  "batch/Job",
  "discovery.k8s.io/EndpointSlice",
  "coordination.k8s.io/Lease",
];

/** What Kubernetes, OpenShift and Istio put into every namespace, and what records only that something ran there. */
const AMBIENT = new RegExp(
  [
    "/ServiceAccount/(default|builder|deployer)",
    "/ConfigMap/(kube-root-ca\\.crt|openshift-service-ca\\.crt|istio-ca-root-cert)",
    "/Secret/(default|builder|deployer)-(dockercfg|token)-\\w{5}",
    "rbac.authorization.k8s.io/RoleBinding/system:(image-pullers|image-builders|deployers)",
    "coordination.k8s.io/Lease/.*",
  ]
    .map((pattern) => `^${pattern}$`)
    .join("|"),
);

/** Kinds whose controller may delete what an object owns, even if the deletion asks for that to be orphaned. */
export const TAKES_DEPENDENTS: Record<string, (spec?: { target?: { deletionPolicy?: string } }) => boolean> = {
  "external-secrets.io/ClusterExternalSecret": () => true,
  "external-secrets.io/ExternalSecret": (spec) => spec?.target?.deletionPolicy === "Delete",
};

export function isHarmless(item: Item, more: readonly string[]): boolean {
  return isHarmlessKind(kindOf(item), more);
}

export function isHarmlessKind(kind: string, more: readonly string[]): boolean {
  const group = kind.replace(/\/.*/, "/*");
  return [HARMLESS, more].some((kinds) => kinds.includes(kind) || kinds.includes(group));
}

export function isPart(item: Item): boolean {
  const owner = controllerOf(item);
  return owner ? PARTS.includes(kindOf(item)) || owner.kind === "Pod" : false;
}

export function isAmbient(item: Item): boolean {
  // Kubernetes deletes a Service's Endpoints without owning them.
  const isMirror = kindOf(item) === "/Endpoints" && "endpoints.kubernetes.io/managed-by" in item.labels;
  return isMirror || AMBIENT.test(`${kindOf(item)}/${item.name}`);
}
