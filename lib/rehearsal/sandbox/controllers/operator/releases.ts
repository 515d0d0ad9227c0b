import { gunzipSync } from "node:zlib";
import type { KubeObject } from "../../kube/api";
import { keyOf } from "../../kube/reconciler";

const shipped = new WeakMap<KubeObject, string>();

/** `namespace/name` of the Helm release that an object's annotations name. */
export function releaseOf({ metadata: { annotations = {} } }: KubeObject): string | undefined {
  const name: string | undefined = annotations["meta.helm.sh/release-name"];
  return name && `${annotations["meta.helm.sh/release-namespace"]}/${name}`;
}

/** The workloads of one release are one operator. A workload that Helm did not install stands alone. */
export function operatorOf(workload: KubeObject): string {
  return releaseOf(workload) ?? keyOf(workload);
}

/** The releases that bring a CRD. Helm does not annotate those in `crds/`, so its records are read for them. */
export function releasesWith(definition: KubeObject, secrets: KubeObject[]): string[] {
  const annotated = releaseOf(definition);
  if (annotated) return [annotated];
  const name = new RegExp(`name"?: *["']?${definition.metadata.name.replaceAll(".", "\\.")}(?![\\w.-])`);
  return secrets
    .filter((secret) => secret.type === "helm.sh/release.v1" && name.test(crdFiles(secret)))
    .map(({ metadata }) => `${metadata.namespace}/${metadata.labels.name}`);
}

/** The release in one of Helm's Secrets. */
export function readRecord(record: KubeObject): any {
  const packed = Buffer.from(Buffer.from(record.data.release, "base64").toString(), "base64");
  return JSON.parse(gunzipSync(packed).toString());
}

function crdFiles(record: KubeObject): string {
  if (!shipped.has(record)) shipped.set(record, readCrdFiles(record));
  return shipped.get(record)!;
}

function readCrdFiles(record: KubeObject): string {
  try {
    const files: { name: string; data: string }[] = readRecord(record).chart.files ?? [];
    return files
      .filter(({ name }) => name.startsWith("crds/"))
      .map(({ data }) => Buffer.from(data, "base64").toString())
      .join("\n");
  } catch {
    // Helm, too, skips a record that it cannot read.
    return "";
  }
}
