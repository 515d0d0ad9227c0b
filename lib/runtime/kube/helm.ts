import { gunzipSync } from "node:zlib";
import type { ReleaseInput } from "../../protocol/input";
import { Failure } from "../errors";
import type { KubeClient } from "./client";
import type { KubeObject } from "./types";

/** A record fits in a Secret of 1 MiB, and real ones unpack to a tenth of this. */
const MAX_RECORD_BYTES = 128 * 2 ** 20;

export interface Hook {
  readonly name: string;
  readonly kind: string;
  /** Such as `pre-delete`. */
  readonly events: string[];
  readonly manifest: string;
}

export interface Release extends ReleaseInput {
  readonly revision: number;
  /** `deployed`, `failed`, `pending-install`, `uninstalling` and so on. */
  readonly status: string;
  readonly description: string;
  readonly manifest: string;
  readonly hooks: Hook[];
  /** The files under the chart's own `crds/`, which the manifest leaves out. Helm does not record subcharts' files. */
  readonly crdFiles: string[];
}

interface StoredRelease {
  readonly version: number;
  readonly info?: { status?: string; description?: string };
  readonly manifest?: string;
  readonly hooks?: Partial<Hook>[];
  readonly chart?: { files?: { name: string; data?: string }[] };
}

function decode({ namespace, name }: ReleaseInput, data: Buffer): Release {
  let stored: StoredRelease;
  try {
    const zipped = data[0] === 0x1f && data[1] === 0x8b;
    stored = JSON.parse((zipped ? gunzipSync(data, { maxOutputLength: MAX_RECORD_BYTES }) : data).toString());
  } catch {
    throw new Failure(
      `Helm's record of the release ${namespace}/${name} is damaged, or unpacks to more than 128 MiB.`,
      `Look at it with "helm history ${name} -n ${namespace}".`,
    );
  }
  return {
    namespace,
    name,
    revision: stored.version,
    status: stored.info?.status ?? "unknown",
    description: stored.info?.description ?? "",
    manifest: stored.manifest ?? "",
    hooks: (stored.hooks ?? []).map((hook) => ({
      name: hook.name ?? "",
      kind: hook.kind ?? "",
      manifest: hook.manifest ?? "",
      events: hook.events ?? [],
    })),
    crdFiles: (stored.chart?.files ?? [])
      .filter((file) => /^crds\/.*\.(ya?ml|json)$/i.test(file.name))
      .map((file) => Buffer.from(file.data ?? "", "base64").toString()),
  };
}

/** The latest revision, or undefined if there is none. Our Helm providers always keep their records in Secrets. */
export async function readRelease(client: KubeClient, release: ReleaseInput): Promise<Release | undefined> {
  const path = `/api/v1/namespaces/${encodeURIComponent(release.namespace)}/secrets`;
  const records = await client.list(path, { labelSelector: `owner=helm,name=${release.name}`, metadataOnly: true });
  const revision = (record: KubeObject): number => Number(record.metadata.labels?.version);
  const [latest] = records.sort((a, b) => revision(b) - revision(a));
  const record = latest && (await client.get<{ data?: { release?: string } }>(`${path}/${latest.metadata.name}`));
  if (!record) return undefined;
  // Helm encodes the record once, and the API once more.
  return decode(release, Buffer.from(Buffer.from(record.data?.release ?? "", "base64").toString(), "base64"));
}

/**
 * The objects in a release's or a hook's manifest. `kinds` spares the parser all others, which matters for charts with
 * megabytes of CRDs. An object without a namespace is in the release's, if its kind has namespaces.
 */
export async function objectsIn<T = KubeObject>(manifest: string, kinds?: readonly string[]): Promise<T[]> {
  const wanted = kinds && new RegExp(`\\bkind["']?\\s*:\\s*["']?(${kinds.join("|")}|\\w*List)\\b`);
  const documents = manifest.split(/^---(?=\s|$)/m).filter((text) => !wanted || wanted.test(text));
  if (documents.length === 0) return [];
  const { parseYaml } = await import("../yaml.js");
  return documents
    .map(
      (text) =>
        parseYaml(text, "A manifest in Helm's release record") as (KubeObject & { items?: KubeObject[] }) | null,
    )
    .flatMap((object) => (object?.kind?.endsWith("List") && object.items) || object || [])
    .filter((object) => object.kind && object.metadata && (!kinds || kinds.includes(object.kind))) as T[];
}

export interface ObjectName {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** Like `objectsIn`, but it drops each `spec` unread: parsing a large chart's CRDs would take seconds. */
export async function namesIn(manifest: string, kinds: readonly string[]): Promise<ObjectName[]> {
  const heads = manifest.split(/^---(?=\s|$)/m).map((text) =>
    // An alias could point into what is dropped.
    /: +&\w/.test(text)
      ? text
      : text
          .split(/^(?=[A-Za-z]|\.\.\.)/m)
          .filter((field) => !field.startsWith("spec:"))
          .join(""),
  );
  return (await objectsIn(heads.join("\n---\n"), kinds)).map(({ apiVersion = "", kind = "", metadata }) => ({
    apiVersion,
    kind,
    namespace: metadata.namespace ? String(metadata.namespace) : undefined,
    name: String(metadata.name),
  }));
}
