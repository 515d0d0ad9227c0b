/** Finds what the API server calls at some Services. It asks the cluster, as operators also register these at run time. */
import { inParallel } from "../cluster/calls";
import { ignoreForbidden } from "../errors";
import type { KubeClient } from "../kube/client";
import { labelOf } from "../kube/helm";
import type { Condition, KubeObject } from "../kube/types";
import type { Pending } from "../wait";
import { allOf, Check, conditionOf, reasonOf } from "./check";
import { CRDS } from "./object";
import { isStrict, unserved, Webhook, WEBHOOK_PATHS, webhookCheck } from "./webhook";

const API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices";
const OPT_OUT = "If it can only work later, set inferContract: false on its chart.";

type ClientConfig = Webhook["clientConfig"];
type ApiService = KubeObject<ClientConfig, { conditions?: Condition[] }>;
type Crd = KubeObject<{ conversion?: { webhook?: { clientConfig?: ClientConfig } } }>;

interface ServersOptions {
  /** The CRDs whose conversion webhooks count. A list of all CRDs would be megabytes. */
  readonly crds: string[];
  /** The configurations that another check sees to. */
  readonly checkedWebhooks: Set<string>;
}

/** `services` are as `namespace/name`. */
export function serversCheck(client: KubeClient, services: Set<string>, options: ServersOptions): Check {
  const isOurs = (config?: ClientConfig): boolean => !!config?.service && services.has(labelOf(config.service));
  const check = allOf([
    admissionCheck(client, isOurs, options.checkedWebhooks),
    conversionCheck(client, isOurs, options.crds),
    async () => {
      const all = (await client.list<ApiService>(API_SERVICES).catch(ignoreForbidden)) ?? [];
      return all.filter(({ spec }) => isOurs(spec)).flatMap(unavailable);
    },
  ]);
  return async () => (await check()).map((one) => ({ ...one, remedy: `${one.remedy} ${OPT_OUT}` }));
}

function admissionCheck(client: KubeClient, isOurs: (config: ClientConfig) => boolean, checked: Set<string>): Check {
  const isDue = (webhook: Webhook): boolean => isStrict(webhook) && isOurs(webhook.clientConfig);
  const checks = new Map<string, Check>();
  return async () => {
    const names = new Set<string>();
    for (const path of WEBHOOK_PATHS) {
      const all = await client.list<KubeObject & { webhooks?: Webhook[] }>(path).catch(ignoreForbidden);
      for (const { metadata, webhooks } of all ?? []) {
        if (webhooks?.some(isDue) && !checked.has(metadata.name)) names.add(metadata.name);
      }
    }
    for (const name of names) if (!checks.has(name)) checks.set(name, webhookCheck(client, { name }, isDue));
    return (await Promise.all([...names].map((name) => checks.get(name)!()))).flat();
  };
}

function conversionCheck(client: KubeClient, isOurs: (config?: ClientConfig) => boolean, crds: string[]): Check {
  let remaining = crds;
  return async () => {
    const pending = new Map<string, Pending>();
    await inParallel(remaining, async (name) => {
      const crd = await client.get<Crd>(`${CRDS}/${name}`).catch(ignoreForbidden);
      const clientConfig = crd?.spec?.conversion?.webhook?.clientConfig;
      if (!isOurs(clientConfig)) return;
      const webhook = { name: `that converts ${name}`, clientConfig: clientConfig! };
      const waiting = await unserved(client, webhook).catch(ignoreForbidden);
      if (waiting) pending.set(name, waiting);
    });
    remaining = [...pending.keys()];
    return [...pending.values()];
  };
}

function unavailable(apiService: ApiService): Pending[] {
  const condition = conditionOf(apiService, "Available");
  if (condition?.status === "True") return [];
  const what = `the APIService ${apiService.metadata.name}: it is not available${condition ? `, ${reasonOf(condition)}` : ""}`;
  return [{ what, remedy: `See "kubectl -n ${apiService.spec!.service!.namespace} get pods", and their logs.` }];
}
