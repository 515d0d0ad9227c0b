import type { KubeObject } from "../../../lib/rehearsal/sandbox/kube/api";
import { Cache, reconcile } from "../../../lib/rehearsal/sandbox/kube/reconciler";
import type { Site } from "./site";

const API_VERSION = "argoproj.io/v1alpha1";
const CASCADE = "resources-finalizer.argocd.argoproj.io";

/** It deploys the LoadBalancer Service `default/<name>`, and heals it. */
export function argoApplication(name: string, { cascades = true } = {}): KubeObject {
  return {
    apiVersion: API_VERSION,
    kind: "Application",
    metadata: { name, namespace: "argocd", finalizers: cascades ? [CASCADE] : [] },
    spec: { destination: { name: "in-cluster" }, syncPolicy: { automated: { selfHeal: true } } },
  };
}

/** It keeps an application of its own name. */
export function argoApplicationSet(name: string): KubeObject {
  return { apiVersion: API_VERSION, kind: "ApplicationSet", metadata: { name, namespace: "argocd" } };
}

/** Records `argo synced <name>` each time that it creates a Service, and `argo pruned <name>` after a cascade. */
export function startArgoCd(site: Site): void {
  const { kube } = site;
  const works = () => site.works("argocd-application-controller");
  const applications = Cache.of(kube, `/apis/${API_VERSION}/applications`);
  const sets = Cache.of(kube, `/apis/${API_VERSION}/applicationsets`);
  const services = Cache.of(kube, "/api/v1/services");

  reconcile(kube, sets, async (set) => {
    const { name, uid } = set.metadata;
    if (!works() || applications.get(`argocd/${name}`)) return;
    const current = await kube.api.get(sets.pathOf(set));
    if (!current || current.metadata.deletionTimestamp) return;
    const application = argoApplication(name);
    application.metadata.ownerReferences = [{ apiVersion: API_VERSION, kind: set.kind, name, uid, controller: true }];
    applications.remember(await kube.api.create(application));
  });

  reconcile(kube, applications, async (application) => {
    const { name, deletionTimestamp, finalizers = [] } = application.metadata;
    const service = services.get(`default/${name}`);
    if (!works()) return;
    if (deletionTimestamp) {
      if (!finalizers.includes(CASCADE) || service?.metadata.deletionTimestamp) return;
      if (service) return kube.api.delete(services.pathOf(service));
      site.record(`argo pruned ${name}`);
      await applications.patch(application, {
        metadata: { finalizers: finalizers.filter((f: string) => f !== CASCADE) },
      });
    } else if (!service && application.spec.syncPolicy?.automated) {
      const resources = [{ kind: "Service", namespace: "default", name }];
      await applications.patch(application, { status: { resources } }, "/status");
      const spec = { type: "LoadBalancer", ports: [{ port: 80 }] };
      services.remember(
        await kube.api.create({ apiVersion: "v1", kind: "Service", metadata: { name, namespace: "default" }, spec }),
      );
      site.record(`argo synced ${name}`);
    }
  });
}
