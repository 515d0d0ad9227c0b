import type { KubeObject } from "../../kube/api";
import type { KubeCluster } from "../../kube/cluster";
import { Cache, DEFINITIONS, reconcile } from "../../kube/reconciler";
import { Backend, type ServiceReference } from "./backend";
import { trusts } from "./certificates";

interface ClientConfig {
  readonly service?: ServiceReference;
  readonly caBundle?: string;
  readonly insecureSkipTLSVerify?: boolean;
}

/** The places in an object that make the API server call a Service, by JSON pointer. */
type Callers = (object: KubeObject) => [string, ClientConfig | undefined][];

const webhooks: Callers = (object) =>
  (object.webhooks ?? []).map((hook: KubeObject, at: number) => [`/webhooks/${at}/clientConfig`, hook.clientConfig]);

const CALLERS: Record<string, Callers> = {
  "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations": webhooks,
  "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations": webhooks,
  "/apis/apiregistration.k8s.io/v1/apiservices": ({ spec }) => [["/spec", spec]],
  [DEFINITIONS]: ({ spec }) => [["/spec/conversion/webhook/clientConfig", spec.conversion?.webhook?.clientConfig]],
};

/**
 * Serves each Service that a webhook or an APIService names, unless another stand-in does. Once its pod runs, it
 * writes the `caBundle` that an operator, a hook Job or cert-manager's injector would.
 */
export function serveEndpoints(cluster: KubeCluster): void {
  const backends = new Map<string, Promise<Backend>>();
  const backendOf = (service: ServiceReference): Promise<Backend> | undefined => {
    const key = `${service.namespace}/${service.name}`;
    if (!backends.has(key) && !cluster.network.routes.has(key)) backends.set(key, Backend.start(cluster, service));
    return backends.get(key);
  };
  for (const path of ["/api/v1/services", "/api/v1/pods", "/api/v1/nodes"]) Cache.of(cluster, path);

  for (const [path, callers] of Object.entries(CALLERS)) {
    const cache = Cache.of(cluster, path);
    reconcile(cluster, cache, async (object) => {
      const changes: object[] = [];
      for (const [pointer, config] of callers(object)) {
        const backend = config?.service && (await backendOf(config.service));
        if (!backend?.running || config?.insecureSkipTLSVerify || trusts(config?.caBundle, backend.identity)) continue;
        changes.push({ op: "add", path: `${pointer}/caBundle`, value: backend.identity.caBundle });
      }
      if (changes.length === 0) return;
      changes.push({ op: "replace", path: "/metadata/resourceVersion", value: object.metadata.resourceVersion });
      const target = `${cache.pathOf(object)}?fieldManager=operator`;
      cache.remember(await cluster.api.request("PATCH", target, changes, "application/json-patch+json"));
      cluster.timeline.record(`injected ${object.kind} ${object.metadata.name}`, object);
    });
  }
}
