import type { KubeClient } from "../kube/client";
import type { KubeObject, LabelSelector } from "../kube/types";
import { selectorText } from "./check";
import { CRDS } from "./object";

const NAME = "kube-lifecycle-probe";
/** How many kinds to try for one webhook. */
const LIMIT = 3;

interface Rule {
  readonly apiGroups?: string[];
  readonly apiVersions?: string[];
  readonly resources?: string[];
  readonly operations?: string[];
  readonly scope?: string;
}

export interface Matcher {
  readonly rules?: Rule[];
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
}

interface Schema {
  readonly type?: string;
  readonly format?: string;
  readonly default?: unknown;
  readonly enum?: unknown[];
  readonly required?: string[];
  readonly properties?: Record<string, Schema>;
  readonly items?: Schema;
  readonly minItems?: number;
  readonly minimum?: number;
}

const labels = { app: NAME };
const pod = { containers: [{ name: "probe", image: NAME }] };

/** The least that the API server's own validation accepts, as that runs before any validating webhook. */
const BUILT_IN: Record<string, object> = {
  "/configmaps": {},
  "/secrets": {},
  "/serviceaccounts": {},
  "/services": { spec: { ports: [{ port: 80 }] } },
  "/pods": { spec: pod },
  "/namespaces": {},
  "/persistentvolumeclaims": { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } },
  "apps/deployments": { spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } } },
  "networking.k8s.io/ingresses": { spec: { defaultBackend: { service: { name: NAME, port: { number: 80 } } } } },
};

/** A value with all that a schema requires. It may still miss a pattern or a rule, and the dry run then proves nothing. */
function least(schema: Schema): unknown {
  if (schema.default !== undefined || schema.enum) return schema.default ?? schema.enum?.[0];
  switch (schema.type) {
    case "object":
      return Object.fromEntries((schema.required ?? []).map((key) => [key, least(schema.properties?.[key] ?? {})]));
    case "array":
      return Array.from({ length: Math.min(schema.minItems ?? 0, 10) }, () => least(schema.items ?? {}));
    case "integer":
    case "number":
      return schema.minimum ?? 1;
    case "boolean":
      return false;
    default:
      if (schema.format === "byte") return Buffer.from("probe").toString("base64");
      return schema.format === "date-time" ? new Date().toISOString() : "probe";
  }
}

const covers = (list: string[] | undefined, value: string): boolean =>
  (list ?? []).some((item) => item === value || item === "*" || item === "*/*");

export function intercepts(rule: Rule, group: string, plural: string): boolean {
  return covers(rule.operations, "CREATE") && covers(rule.apiGroups, group) && covers(rule.resources, plural);
}

function labelsFor({ matchLabels, matchExpressions }: LabelSelector = {}): Record<string, string> {
  const wanted = (matchExpressions ?? []).filter(({ operator }) => operator === "In" || operator === "Exists");
  return { ...Object.fromEntries(wanted.map(({ key, values }) => [key, values?.[0] ?? "true"])), ...matchLabels };
}

async function bodyFor(
  client: KubeClient,
  apiVersion: string,
  group: string,
  plural: string,
): Promise<object | undefined> {
  if (BUILT_IN[`${group}/${plural}`] || !group.includes(".")) return BUILT_IN[`${group}/${plural}`];
  const crd = await client.get<KubeObject<{ versions: { name: string; schema?: { openAPIV3Schema?: Schema } }[] }>>(
    `${CRDS}/${plural}.${group}`,
  );
  const schema = crd?.spec?.versions.find(({ name }) => apiVersion.endsWith(`/${name}`))?.schema?.openAPIV3Schema;
  return (
    schema &&
    (least({
      ...schema,
      required: [...(schema.required ?? []), ...(schema.properties?.spec ? ["spec"] : [])],
    }) as object)
  );
}

async function namespaceFor(client: KubeClient, selector: LabelSelector | undefined): Promise<string | undefined> {
  const labelSelector = selectorText(selector);
  if (!labelSelector) return "default";
  const namespaces = await client.list("/api/v1/namespaces", { labelSelector, metadataOnly: true });
  const names = namespaces.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
  return names.includes("default") ? "default" : names[0];
}

/** Objects whose creation a webhook's rules and selectors intercept. */
export async function* samplesFor(client: KubeClient, webhook: Matcher): AsyncGenerator<KubeObject> {
  const namespace = await namespaceFor(client, webhook.namespaceSelector);
  let count = 0;
  for (const rule of (webhook.rules ?? []).filter(({ operations }) => covers(operations, "CREATE"))) {
    for (const group of rule.apiGroups?.includes("*") ? ["", "apps", "networking.k8s.io"] : (rule.apiGroups ?? [])) {
      const versions = await client.discovery.versions(group);
      const apiVersion = versions.find((version) => covers(rule.apiVersions, version.replace(/.*\//, "")));
      for (const { kind, plural, namespaced } of apiVersion ? await client.discovery.resources(apiVersion) : []) {
        const inScope = namespaced ? namespace && rule.scope !== "Cluster" : rule.scope !== "Namespaced";
        const body = inScope && intercepts(rule, group, plural) && (await bodyFor(client, apiVersion!, group, plural));
        if (!body) continue;
        // A namespace is matched by its own labels.
        const own = {
          ...(kind === "Namespace" && labelsFor(webhook.namespaceSelector)),
          ...labelsFor(webhook.objectSelector),
        };
        yield {
          ...body,
          apiVersion,
          kind,
          metadata: { name: NAME, namespace: namespaced ? namespace : undefined, labels: own },
        };
        if (++count === LIMIT) return;
      }
    }
  }
}
