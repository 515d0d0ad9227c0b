/** Reads Helm's records. */
import { gunzipSync } from "node:zlib";
import { parseAllDocuments } from "yaml";
import type { KubeObject } from "../../sandbox";
import type { Site } from "../../e2e/edits/site";

export interface Revision {
  readonly name: string;
  readonly namespace: string;
  readonly version: number;
  readonly status: string;
  readonly objects: KubeObject[];
}

/** The revisions of each release, oldest first, by `namespace/name`. */
export async function historiesIn({ kube }: Site): Promise<Map<string, Revision[]>> {
  const revisions = (await kube.api.list("/api/v1/secrets?labelSelector=owner%3Dhelm")).map(revisionIn);
  const histories = new Map<string, Revision[]>();
  for (const revision of revisions.sort((a, b) => a.version - b.version)) {
    const id = `${revision.namespace}/${revision.name}`;
    histories.set(id, [...(histories.get(id) ?? []), revision]);
  }
  return histories;
}

function revisionIn({ data }: KubeObject): Revision {
  const record = gunzipSync(Buffer.from(atob(data.release), "base64"));
  const { name, namespace, version, info, manifest = "" } = JSON.parse(record.toString());
  const objects = parseAllDocuments(manifest).flatMap((document) => document.toJS() ?? []);
  return { name, namespace, version, status: info.status, objects };
}
