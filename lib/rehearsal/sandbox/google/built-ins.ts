import { crd } from "../controllers/definitions";
import type { KubeCluster } from "../kube/cluster";
import { waitFor } from "../support/wait";

const POLICY = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: "managed-namespaces" } };
const METRICS = "/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.metrics.k8s.io";

const configMap = (name: string) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, namespace: "kube-system" },
});

/** GKE's autoscaler, which also adds the nodes of Autopilot, reports here. */
export async function reportAutoscaler(kube: KubeCluster): Promise<void> {
  await kube.api.apply(configMap("cluster-autoscaler-status"));
}

/** Autopilot does this with an authorizer, whose verdict also shows in an access review. An admission policy's does not. */
export async function closeSystemNamespace(kube: KubeCluster): Promise<void> {
  const rule = { apiGroups: [""], apiVersions: ["v1"], operations: ["*"], resources: ["configmaps"] };
  const expression = "request.namespace != 'kube-system' || request.userInfo.username.startsWith('system:')";
  const validations = [{ expression, message: 'the namespace "kube-system" is managed' }];
  const policy = { matchConstraints: { resourceRules: [rule] }, validations };
  await kube.api.apply({ ...POLICY, kind: "ValidatingAdmissionPolicy", spec: policy });
  const binding = { policyName: POLICY.metadata.name, validationActions: ["Deny"] };
  await kube.api.apply({ ...POLICY, kind: "ValidatingAdmissionPolicyBinding", spec: binding });
  const trial = () =>
    kube.api.request("POST", "/api/v1/namespaces/kube-system/configmaps?dryRun=All", configMap("trial"));
  await waitFor("kube-system to close", () =>
    trial().then(
      () => false,
      ({ message }) => message.includes("is managed"),
    ),
  );
}

export async function installGatewayApi(kube: KubeCluster): Promise<void> {
  for (const kind of ["Gateway", "HTTPRoute"]) await kube.api.apply(crd("gateway.networking.k8s.io/v1", kind));
  kube.timeline.record("gateway api installed");
}

/** metrics-server runs on the nodes. Without any, its API is registered and does not answer. */
export async function setMetricsDown(kube: KubeCluster, down: boolean): Promise<void> {
  if (!down) return kube.api.delete(METRICS);
  await kube.api.apply({
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: "v1beta1.metrics.k8s.io" },
    spec: {
      group: "metrics.k8s.io",
      version: "v1beta1",
      service: { namespace: "kube-system", name: "metrics-server" },
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 100,
      versionPriority: 100,
    },
  });
}
