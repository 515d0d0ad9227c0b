import { groupBy } from "es-toolkit/array";
import { groupOf } from "../../protocol/kinds";
import { ApiError, hasStatus } from "../errors";
import type { KubeClient } from "../kube/client";
import { pathOf } from "../kube/discovery";
import type { KubeObject } from "../kube/types";
import { log } from "../output";
import type { Pending } from "../wait";
import type { Check } from "./check";
import { podTroubles } from "./pods";
import { intercepts, Matcher, samplesFor } from "./samples";

export const WEBHOOK_KINDS = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

export const WEBHOOK_PATHS = WEBHOOK_KINDS.map(
  (kind) => `/apis/admissionregistration.k8s.io/v1/${kind.toLowerCase()}s`,
);
const UNANSWERED =
  "Look at the logs of the webhook's pods. A timeout means that a firewall or the pod network keeps the control plane from their port.";

export interface Webhook extends Matcher {
  readonly name: string;
  readonly failurePolicy?: string;
  readonly clientConfig: {
    url?: string;
    caBundle?: string;
    service?: { namespace: string; name: string; port?: number };
  };
}

/** What a dry run showed. Without `answered` or `failure` it did not get as far as the webhook. */
interface Outcome {
  readonly answered?: boolean;
  readonly failure?: string;
}

/** Whether a failed call fails the request. The API server hides a failed call to any other webhook. */
export function isStrict({ failurePolicy }: Webhook): boolean {
  return failurePolicy !== "Ignore";
}

/** Webhooks with one server and one CA bundle answer together. */
function byServer(webhooks: Webhook[]): Webhook[][] {
  const serverOf = ({ clientConfig: { url, service, caBundle } }: Webhook): string =>
    [url && new URL(url).host, service?.namespace, service?.name, service?.port, caBundle].join(" ");
  return Object.values(groupBy(webhooks, serverOf));
}

export async function unserved(
  client: KubeClient,
  { name, clientConfig: { service, caBundle } }: Webhook,
): Promise<Pending | undefined> {
  if (!service) return undefined;
  const [label, namespace] = [`the webhook ${name}`, service.namespace];
  const [found, slices] = await Promise.all([
    client.get<KubeObject<{ type?: string; selector?: Record<string, string> }>>(
      `/api/v1/namespaces/${namespace}/services/${service.name}`,
    ),
    client.list<{ endpoints?: { conditions?: { ready?: boolean } }[] }>(
      `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`,
      { labelSelector: `kubernetes.io/service-name=${service.name}` },
    ),
  ]);
  const ready = slices.some(({ endpoints }) => endpoints?.some(({ conditions }) => conditions?.ready !== false));
  if (!ready && found?.spec?.type !== "ExternalName") {
    const matchLabels = found?.spec?.selector;
    return {
      what: `${label}: its Service ${namespace}/${service.name} ${found ? "has no ready endpoint" : "does not exist"}`,
      remedy: `See "kubectl -n ${namespace} get pods", and their logs.`,
      why: matchLabels && (() => podTroubles(client, namespace, { matchLabels })),
    };
  }
  if (Buffer.from(caBundle ?? "", "base64").includes("BEGIN CERTIFICATE")) return undefined;
  return {
    what: `${label}: it has no CA bundle yet`,
    remedy: "Check what injects the bundle, such as cert-manager's cainjector or the chart's own job.",
  };
}

/** The API server runs admission for a dry run, and stores nothing. */
async function dryRun(client: KubeClient, object: KubeObject, webhooks: Webhook[]): Promise<Outcome> {
  const resource = await client.discovery.byVersion(object.apiVersion!, object.kind!);
  const group = groupOf(object.apiVersion!);
  if (!resource || !webhooks.some(({ rules }) => rules?.some((rule) => intercepts(rule, group, resource.plural))))
    return {};
  try {
    await client.create(pathOf(resource, object.metadata?.namespace ?? "default"), object, { dryRun: true });
    return { answered: true };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const [, failed, failure] = /failed calling webhook "([^"]+)": (.*)/.exec(error.message) ?? [];
    const [, denied] = /admission webhook "([^"]+)" denied/.exec(error.message) ?? [];
    if (webhooks.some(({ name }) => name === failed)) return { failure };
    if (webhooks.some(({ name }) => name === denied) || error.reason === "AlreadyExists") return { answered: true };
    // Another webhook's outage is not ours to wait for: its controller may come after this one.
    if (failed || denied || hasStatus(error, 400, 403, 404, 405, 422)) return {};
    throw error;
  }
}

async function call(client: KubeClient, webhooks: Webhook[], given: KubeObject | undefined): Promise<Outcome> {
  const strict = webhooks.filter(isStrict);
  const first = given ? await dryRun(client, given, strict) : {};
  if (first.answered || first.failure) return first;
  try {
    for (const webhook of strict) {
      for await (const sample of samplesFor(client, webhook)) {
        const outcome = await dryRun(client, sample, strict);
        if (outcome.answered || outcome.failure) return outcome;
      }
    }
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
  }
  return {};
}

/** Passes when each server has a ready endpoint and, wherever a dry run can reach it, answers the API server. */
export function webhookCheck(
  client: KubeClient,
  { name, dryRun: given }: { name: string; dryRun?: unknown },
  isDue: (webhook: Webhook) => boolean | Promise<boolean> = () => true,
): Check {
  const noted = new Set<string>();
  const look = async (webhooks: Webhook[]): Promise<Pending[]> => {
    const label = webhooks[0].name;
    const waiting = await unserved(client, webhooks[0]);
    if (waiting) return [waiting];
    const { answered, failure } = await call(client, webhooks, given as KubeObject | undefined);
    if (failure)
      return [{ what: `the webhook ${label}: the API server gets no answer: ${failure}`, remedy: UNANSWERED }];
    if (!answered && !noted.has(label)) {
      noted.add(label);
      log(
        `No dry run can show that the webhook ${label} answers, so the probe waits only for ${webhooks[0].clientConfig.service ? "a ready endpoint" : "its registration"}.`,
      );
    }
    return [];
  };
  return async () => {
    const paths = WEBHOOK_PATHS.map((path) => `${path}/${encodeURIComponent(name)}`);
    const configurations = await Promise.all(paths.map((path) => client.get<{ webhooks?: Webhook[] }>(path)));
    if (!configurations.some(Boolean)) {
      return [
        {
          what: `the webhook configuration ${name}: it does not exist`,
          remedy: "Use the name of the Mutating- or ValidatingWebhookConfiguration, not of a webhook in it.",
        },
      ];
    }
    // Apart, as a mutating webhook's answer says nothing of what the API server makes of the other configuration.
    const servers: Webhook[][] = [];
    for (const { webhooks = [] } of configurations.filter((one) => one !== undefined)) {
      const due = await Promise.all(webhooks.map(isDue));
      servers.push(...byServer(webhooks.filter((_, index) => due[index])));
    }
    return (await Promise.all(servers.map(look))).flat();
  };
}
