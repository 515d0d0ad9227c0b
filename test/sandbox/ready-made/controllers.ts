import { CloudController } from "../../../lib/rehearsal/sandbox/controllers/cloud";
import { FinalizerController } from "../../../lib/rehearsal/sandbox/controllers/finalizer";
import type { KubeObject } from "../../../lib/rehearsal/sandbox/kube/api";
import { startArgoCd } from "./argo-cd";
import { startCilium } from "./cilium";
import { startExternalDns } from "./external-dns";
import { startKarpenter } from "./karpenter";
import { type Host, type Knobs, Site } from "./site";
import { injectBundles, startWebhook } from "./webhooks";

const BALANCER = "aws-load-balancer-controller";
const ISSUERS = "/apis/cert-manager.io/v1/clusterissuers";

const STARTERS = {
  async [BALANCER](site: Site) {
    await startWebhook(site, BALANCER, "kube-system", "aws-load-balancer-webhook-service");
    const options = site.worker(BALANCER, "elasticloadbalancing:DeleteLoadBalancer", {
      owns: ["services" as const, "ingresses" as const],
      finalizers: { services: "service.k8s.aws/resources", ingresses: "ingress.k8s.aws/resources" },
      accepts: ({ kind, spec }: KubeObject) => kind === "Service" || spec.ingressClassName === "alb",
    });
    site.track(await CloudController.start(site.kube, options));
  },
  async "aws-ebs-csi-driver"(site: Site) {
    const options = { owns: ["volumes" as const], driver: "ebs.csi.aws.com" };
    site.track(await CloudController.start(site.kube, site.worker("ebs-csi-controller", "ec2:DeleteVolume", options)));
  },
  async "cert-manager"(site: Site) {
    await startWebhook(site, "cert-manager-webhook", "cert-manager", "cert-manager-webhook");
    site.markReady(ISSUERS, () => site.works("cert-manager"));
    // A Challenge stands for a TXT record, and only its issuer says how to take that back.
    const challenges = site.worker("cert-manager", "route53:ChangeResourceRecordSets", {
      path: "/apis/acme.cert-manager.io/v1/challenges",
      finalizer: "acme.cert-manager.io/finalizer",
      onFinalize: ({ spec }: KubeObject) =>
        site.all(ISSUERS).some(({ metadata }) => metadata.name === spec.issuerRef.name),
    });
    site.track(await FinalizerController.start(site.kube, challenges));
  },
  async "external-secrets"(site: Site) {
    await startWebhook(site, "external-secrets-webhook", "external-secrets", "external-secrets-webhook");
    const action = "secretsmanager:GetSecretValue";
    site.markReady("/apis/external-secrets.io/v1/clustersecretstores", () => site.works("external-secrets", action));
    const secrets = site.worker("external-secrets", undefined, {
      path: "/apis/external-secrets.io/v1/externalsecrets",
      finalizer: "externalsecrets.external-secrets.io/externalsecret-cleanup",
    });
    site.track(await FinalizerController.start(site.kube, secrets));
  },
  "argo-cd": startArgoCd,
  cilium: startCilium,
  "external-dns": startExternalDns,
  karpenter: startKarpenter,
};

/**
 * Starts the controllers behind the stand-in charts, all or some. Each works only while its pod is ready on a node and,
 * on EKS, has its permissions. They stop with the cluster.
 */
export async function startControllers(
  host: Host,
  knobs: Knobs = { webhookDelayMs: 0, finalizeMs: 500 },
  only = Object.keys(STARTERS) as (keyof typeof STARTERS)[],
): Promise<Site> {
  const site = new Site(host, knobs);
  injectBundles(site);
  for (const name of only) await STARTERS[name](site);
  return site;
}
