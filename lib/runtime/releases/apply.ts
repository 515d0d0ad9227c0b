/** Writes a release's objects ahead of Helm, and looks after their field managers. */
import { toMerged } from "es-toolkit/object";
import { groupOf } from "../../protocol/kinds";
import { toJson } from "../../protocol/yaml";
import { insist } from "../cluster/calls";
import { isCustomGroup } from "../cluster/item";
import { Session } from "../cluster/session";
import { hasStatus } from "../errors";
import { HELM_NAMESPACE, HELM_RELEASE } from "../gate/marks";
import { Query } from "../kube/client";
import { pathOf } from "../kube/discovery";
import { KubeObject } from "../kube/types";
import { Doc, marked } from "./documents";
import { Rendering } from "./ownership";

/** The field manager under which an object is handed over. */
export const MANAGER = "kube-lifecycle";
/** Helm 4 gives each document this annotation, for as long as the post-renderer has it. */
const FILE_NAME = "postrenderer.helm.sh/postrender-filename";
export const HELM_MANAGERS = /^(kube-lifecycle|helm|terraform-provider-helm.*)$/;

interface FieldManager {
  readonly manager: string;
  readonly operation?: string;
  readonly subresource?: string;
  readonly time?: string;
  readonly fieldsV1?: Record<string, object>;
}

/**
 * Makes the object this release's, and what the document says. Helm would only add to a built-in object that it takes
 * over, and would leave a custom one as it is.
 */
export async function takeOver({ stack, namespace, name }: Rendering, doc: Doc, live?: KubeObject): Promise<void> {
  const { session } = stack;
  const all = live ? managersOf(live) : [];
  const helms = all.filter(({ manager, subresource }) => HELM_MANAGERS.test(manager) && !subresource);
  if (helms.length > 0) {
    // An apply removes only the fields that its own manager had.
    const fieldsV1 = helms.map((entry): object => entry.fieldsV1 ?? {}).reduce((all, one) => toMerged(all, one));
    const managedFields = [
      ...all.filter((entry) => !helms.includes(entry)),
      { ...helms.at(-1), manager: MANAGER, operation: "Apply", fieldsV1 },
    ];
    const path = await pathOfDoc(session, doc, namespace);
    await insist(() => session.client.patch(path!, { metadata: { uid: live!.metadata.uid, managedFields } }));
  }
  const owned = marked(
    doc,
    { [HELM_NAMESPACE]: namespace, [HELM_RELEASE]: name, [FILE_NAME]: undefined },
    { "app.kubernetes.io/managed-by": "Helm" },
  );
  await apply(session, owned, namespace).catch(async (error: unknown) => {
    // An apply is stricter than Helm: it refuses unknown fields and repeated list keys, and removes no default.
    if (!live || !hasStatus(error, 400, 422, 500)) throw error;
    const { labels, annotations } = owned.metadata;
    const isMergedByHelm = !isCustomGroup(groupOf(doc.apiVersion));
    const body = toJson(isMergedByHelm ? { metadata: { labels, annotations } } : owned.object);
    const path = await pathOfDoc(session, doc, namespace);
    await insist(() => session.client.patch(path!, body, { fieldManager: MANAGER }));
  });
}

export function isHelm4(manifest: string): boolean {
  return manifest.includes(FILE_NAME);
}

/** Helm 4 fails on a field that another manager has set to another value, where Helm 3 overwrites it. */
export async function yieldFields({ stack: { session }, namespace }: Rendering, doc: Doc): Promise<void> {
  const query = { fieldManager: "kube-lifecycle-check", force: undefined, dryRun: "All" };
  const refusal = await apply(session, doc, namespace, query).catch((error: unknown) => error);
  if (!hasStatus(refusal, 409)) return;
  const path = (await pathOfDoc(session, doc, namespace))!;
  const live = await insist(() => session.client.get(path));
  if (!live) return;
  const isInTheWay = ({ manager, operation }: FieldManager): boolean =>
    !(operation === "Apply" && manager !== MANAGER && HELM_MANAGERS.test(manager)) &&
    refusal.causes.some(({ message }) => message?.includes(`"${manager}"`));
  if (!managersOf(live).some(isInTheWay)) return;
  // An empty list would change nothing.
  const rest = managersOf(live).filter((entry) => !isInTheWay(entry));
  await insist(() => session.client.patch(path, { metadata: { managedFields: rest.length > 0 ? rest : [{}] } }));
}

export function managersOf({ metadata }: KubeObject): FieldManager[] {
  return (metadata as { managedFields?: FieldManager[] }).managedFields ?? [];
}

/** Undefined if its kind is not served. */
export async function pathOfDoc({ client }: Session, doc: Doc, namespace: string): Promise<string | undefined> {
  const resource = await insist(() => client.discovery.byVersion(doc.apiVersion, doc.kind));
  return resource && pathOf(resource, doc.metadata.namespace || namespace, doc.metadata.name);
}

/** A server-side apply of the document's own text. */
export async function apply(session: Session, doc: Doc, namespace: string, settings: Query = {}): Promise<void> {
  const path = await pathOfDoc(session, doc, namespace);
  const query = { fieldManager: MANAGER, force: "true", ...settings };
  const options = { query, body: doc.text, contentType: "application/apply-patch+yaml" };
  if (path) await insist(() => session.client.request("PATCH", path, options));
}
