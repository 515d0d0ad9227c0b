import { Webhook } from "../webhook";
import { Cache, reconcile } from "../../../lib/rehearsal/sandbox/kube/reconciler";
import type { Site } from "./site";

/** Answers from `webhookDelayMs` after its pod is ready, for as long as it is. Records `webhook up <app>`. */
export function startWebhook(site: Site, app: string, namespace: string, service: string): Promise<Webhook> {
  let since: number | undefined;
  let up = false;
  site.loop(() => {
    since = site.works(app) ? (since ?? Date.now()) : undefined;
    const was = up;
    up = since !== undefined && (was || Date.now() - since >= site.knobs.webhookDelayMs);
    if (up && !was) site.record(`webhook up ${app}`);
  });
  return Webhook.start(site.kube, { service: { namespace, name: service }, works: () => up && site.works(app) });
}

/** The charts cannot know the sandbox's CA, so it is added to their webhooks as cert-manager's injector would. */
export function injectBundles({ kube }: Site): void {
  const caBundle = Buffer.from(kube.caCertificate).toString("base64");
  for (const mode of ["mutating", "validating"]) {
    const cache = Cache.of(kube, `/apis/admissionregistration.k8s.io/v1/${mode}webhookconfigurations`);
    reconcile(kube, cache, (configuration) => {
      const [hook] = configuration.webhooks;
      if (!configuration.metadata.labels?.["sandbox/inject-ca"] || hook.clientConfig.caBundle) return;
      return cache.patch(configuration, { webhooks: [{ ...hook, clientConfig: { ...hook.clientConfig, caBundle } }] });
    });
  }
}
