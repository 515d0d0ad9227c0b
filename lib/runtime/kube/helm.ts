import { randomUUID } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import type { ReleaseInput } from "../../protocol/input";
import { Failure } from "../errors";
import type { KubeClient } from "./client";
import type { KubeObject } from "./types";

/** A record fits in a Secret of 1 MiB, and real ones unpack to a tenth of this. */
const MAX_RECORD_BYTES = 128 * 2 ** 20;

interface Hook {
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

/** One revision, as Helm keeps it. */
export interface StoredRelease {
  readonly version: number;
  readonly info?: { status?: string; description?: string; first_deployed?: string; last_deployed?: string };
  manifest?: string;
  hooks?: (Partial<Hook> & { readonly last_run?: { phase?: string } })[];
  /** The values that it was given. */
  readonly config?: object;
  readonly chart?: { metadata?: { version?: string }; files?: { name: string; data?: string }[] };
}

/** The Secret that holds a revision. Our Helm providers always keep their records in Secrets. */
export type HelmSecret = KubeObject & { readonly type?: string; readonly data?: { release?: string } };

/** Before the name of a hook's event, so that Helm does not run it. */
export const DISARMED = "kube-lifecycle/";

export function labelOf({ namespace, name }: ReleaseInput): string {
  return `${namespace}/${name}`;
}

export function isSameRelease(a: ReleaseInput, b: ReleaseInput | undefined): boolean {
  return a.namespace === b?.namespace && a.name === b.name;
}

export function secretsIn(namespace: string): string {
  return `/api/v1/namespaces/${encodeURIComponent(namespace)}/secrets`;
}

export function statusOf(secret: HelmSecret | undefined): string {
  return secret?.metadata.labels?.status ?? "";
}

export function newestFirst(secrets: HelmSecret[]): HelmSecret[] {
  return secrets.toSorted((a, b) => Number(b.metadata.labels?.version) - Number(a.metadata.labels?.version));
}

export function unpack({ data }: HelmSecret, { namespace, name }: ReleaseInput): StoredRelease {
  try {
    // Helm encodes the record once, and the API once more.
    const bytes = Buffer.from(Buffer.from(data?.release ?? "", "base64").toString(), "base64");
    const zipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
    return JSON.parse((zipped ? gunzipSync(bytes, { maxOutputLength: MAX_RECORD_BYTES }) : bytes).toString());
  } catch {
    throw new Failure(
      `Helm's record of the release ${namespace}/${name} is damaged, or unpacks to more than 128 MiB.`,
      `Look at it with "helm history ${name} -n ${namespace}".`,
    );
  }
}

export function pack(stored: StoredRelease): string {
  return Buffer.from(gzipSync(JSON.stringify(stored), { level: 9 }).toString("base64")).toString("base64");
}

/** A Secret that is never written to a cluster, for a revision that counts as deployed. */
export function recordOf({ namespace, name }: ReleaseInput, stored: StoredRelease): HelmSecret {
  const labels = { owner: "helm", name, status: "deployed", version: String(stored.version) };
  const metadata = { namespace, name: `sh.helm.release.v1.${name}.v${stored.version}`, uid: randomUUID(), labels };
  return { metadata, data: { release: pack({ ...stored, info: { ...stored.info, status: "deployed" } }) } };
}

function describe({ namespace, name }: ReleaseInput, stored: StoredRelease): Release {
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
      events: (hook.events ?? []).map((event) => event.replace(DISARMED, "")),
    })),
    crdFiles: crdFilesIn(stored),
  };
}

/** `path` is from the chart's folder. */
export function isCrdFile(path: string): boolean {
  return /^crds\/.*\.(ya?ml|json)$/i.test(path);
}

export function crdFilesIn({ chart }: StoredRelease): string[] {
  return (chart?.files ?? [])
    .filter((file) => isCrdFile(file.name))
    .map((file) => Buffer.from(file.data ?? "", "base64").toString());
}

/** The latest revision, or undefined if there is none. */
export async function readRelease(client: KubeClient, release: ReleaseInput): Promise<Release | undefined> {
  const path = secretsIn(release.namespace);
  const options = { labelSelector: `owner=helm,name=${release.name}`, metadataOnly: true };
  const [latest] = newestFirst(await client.list(path, options));
  const secret = latest && (await client.get<HelmSecret>(`${path}/${latest.metadata.name}`));
  return secret && describe(release, unpack(secret, release));
}
