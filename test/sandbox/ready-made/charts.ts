import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Release } from "@cdktf/provider-helm/lib/release";
import type { IConstruct } from "constructs";
import { stringify } from "yaml";
import { crd } from "../../../lib/rehearsal/sandbox/controllers/definitions";
import { tempDir } from "../../../lib/rehearsal/sandbox/support/process";
import { CATALOG, type ChartOutline } from "./catalog";

/** Each stand-in's pod has its release's values in this annotation, as JSON. */
export const VALUES = "sandbox/values";

const STYLE = { defaultStringType: "QUOTE_DOUBLE", doubleQuotedAsJSON: true, aliasDuplicateObjects: false } as const;

/** Small charts that install in place of the real ones, and read the same values. */
export class StandInCharts {
  private readonly folder = tempDir("charts");

  constructor() {
    for (const [name, outline] of Object.entries(CATALOG)) {
      const write = (file: string, objects: object[]) => {
        mkdirSync(join(this.path(name), file, ".."), { recursive: true });
        const yaml = objects.map((object) => stringify(object, STYLE)).join("---\n");
        // A string that is one template action becomes that action.
        const unquote = (action: string) => JSON.parse(action);
        writeFileSync(join(this.path(name), file), yaml.replace(/"\{\{.*?\}\}"/g, unquote));
      };
      write("Chart.yaml", [{ apiVersion: "v2", name, version: "0.0.1" }]);
      write("templates/all.yaml", objectsOf(name, outline));
      if (outline.crds && outline.workloads.length > 0) write("crds/all.yaml", outline.crds.map(definition));
    }
  }

  path(chart: string): string {
    return join(this.folder.path, chart);
  }

  /** Points each release of a real chart below `scope` at its stand-in. */
  use(scope: IConstruct): void {
    for (const release of scope.node.findAll() as Release[]) {
      if (release.terraformResourceType !== "helm_release" || !CATALOG[release.chartInput!]) continue;
      release.chart = this.path(release.chartInput!);
      release.resetRepository();
      release.version = "0.0.1";
    }
  }

  remove(): Promise<void> {
    return this.folder.remove();
  }
}

function value(path: string, fallback: string): string {
  const keys = path.split(".").map((key) => `"${key}"`);
  return `{{ dig ${keys.join(" ")} ${fallback} .Values.AsMap | toJson }}`;
}

function definition(line: string): any {
  const [apiVersion, kind, plural, scope] = line.split(" ");
  return crd(apiVersion, kind, { plural, scope: scope as "Cluster" });
}

function objectsOf(chart: string, { workloads, account, service, crds = [], webhook }: ChartOutline): object[] {
  if (workloads.length === 0) {
    const annotations = value("additionalAnnotations", "dict");
    return crds.map(definition).map((one) => ({ ...one, metadata: { ...one.metadata, annotations } }));
  }
  const { path = "serviceAccount", name: usual = workloads[0].name } = account ?? {};
  const objects: object[] = workloads.flatMap(({ name, kind = "Deployment", hostNetwork }, index) => {
    const own =
      index > 0
        ? { name }
        : { name: value(`${path}.name`, `"${usual}"`), annotations: value(`${path}.annotations`, "dict") };
    const labels = { app: name };
    const spec = {
      serviceAccountName: own.name,
      containers: [{ name: "main", image: `sandbox.invalid/${name}` }],
      ...(hostNetwork && { hostNetwork, tolerations: [{ operator: "Exists" }] }),
    };
    const template = { metadata: { labels, annotations: { [VALUES]: "{{ toJson .Values | toJson }}" } }, spec };
    return [
      { apiVersion: "v1", kind: "ServiceAccount", metadata: own },
      { apiVersion: "apps/v1", kind, metadata: { name }, spec: { selector: { matchLabels: labels }, template } },
    ];
  });
  if (service) {
    const type = chart === "traefik" ? value("service.spec.type", '"LoadBalancer"') : "ClusterIP";
    const metadata = { name: service, labels: { chart }, annotations: value("service.annotations", "dict") };
    const spec = { type, selector: { app: workloads.at(-1)!.name }, ports: [{ port: 443 }] };
    objects.push({ apiVersion: "v1", kind: "Service", metadata, spec });
  }
  for (const [mode, target] of webhook
    ? Object.entries({ Mutating: webhook.mutates, Validating: webhook.validates })
    : []) {
    const [group, resource] = target.split("/");
    const hook = {
      name: `${mode.toLowerCase()}.${chart}.sandbox.example.com`,
      ...{ admissionReviewVersions: ["v1"], sideEffects: "None", failurePolicy: "Fail", timeoutSeconds: 30 },
      clientConfig: { service: { namespace: "{{ toJson .Release.Namespace }}", name: service } },
      objectSelector: { matchExpressions: [{ key: "chart", operator: "NotIn", values: [chart] }] },
      rules: [{ apiGroups: [group], apiVersions: ["*"], operations: ["CREATE"], resources: [resource] }],
    };
    const name = (mode === "Mutating" && webhook!.mutatingName) || webhook!.name;
    const metadata = { name, labels: { "sandbox/inject-ca": "true" } };
    const kind = `${mode}WebhookConfiguration`;
    objects.push({ apiVersion: "admissionregistration.k8s.io/v1", kind, metadata, webhooks: [hook] });
  }
  return objects;
}
