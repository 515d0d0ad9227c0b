/** What the post-renderer writes into every manifest, and so into Helm's record of it. */
import type { StackIdentity } from "../../protocol/input";
import { STACK_LABEL } from "../../protocol/release-input";
import { groupKind } from "../cluster/item";
import { CLAIM, SECRET } from "../gate/kinds";
import { FOLLOWS, HELM_POLICY, RETENTION, SELF, STACK_NAME, UNLOCKS } from "../gate/marks";
import { parseYaml } from "../yaml";
import { type Doc, keyOfDoc, marked, writeDocs } from "./documents";

const PREFIX = "# kube-lifecycle: ";

/** Says whose release this is, and what it was made from. It is the manifest's first line, which Helm 3 keeps as it is. */
export interface Stamp {
  readonly stackId: string;
  readonly follows?: string[];
  readonly stack: string;
  readonly id: string;
  readonly stage: string;
  readonly fingerprint: string;
  /** What `look` gave to have it upgraded and, after a dot, a hash of its tokens' values. Absent in format 2. */
  readonly attempt?: string;
  readonly chart?: string;
  /** The Helm provider's process. */
  readonly process?: string;
  /** It stays installed when it leaves the code. */
  readonly kept?: boolean;
  /** Terraform has set out to uninstall it. */
  readonly dropped?: boolean;
}

export function stampOf(manifest: string = ""): Stamp | undefined {
  return manifest.startsWith(PREFIX) ? JSON.parse(manifest.slice(PREFIX.length, manifest.indexOf("\n"))) : undefined;
}

export function ownerOf({ stackId: id, follows }: Stamp): StackIdentity {
  return { id, follows };
}

export function writeManifest(stamp: Stamp | undefined, docs: Doc[]): string {
  return `${stamp ? `${PREFIX}${JSON.stringify(stamp)}\n` : ""}${writeDocs(docs)}`;
}

export interface Marks {
  readonly annotations: Record<string, string>;
  readonly labels: Record<string, string>;
}

/** What says that an object is a stack's. */
export function marksOf(
  key: string,
  { stackId, follows = [], stack }: Pick<Stamp, "stackId" | "follows" | "stack">,
): Marks {
  const annotations = { [SELF]: key, [STACK_NAME]: stack, ...(follows.length > 0 && { [FOLLOWS]: follows.join() }) };
  return { annotations, labels: { [STACK_LABEL]: stackId } };
}

/** Gives each of a release's documents its marks, with Helm's keep policy: only the gate lets an object go. */
export function marksForDocs(docs: Doc[], namespace: string, stamp: Stamp): (doc: Doc) => Marks {
  const claims = docs.some((doc) => groupKind(doc) === SECRET) ? docs.flatMap((doc) => claimsOf(doc, namespace)) : [];
  return (doc) => {
    const { annotations: theirs = {}, namespace: its } = doc.metadata;
    const { annotations, labels } = marksOf(keyOfDoc(doc, namespace), stamp);
    const asksToStay = String(theirs[HELM_POLICY]).trim().toLowerCase() === "keep";
    const retention = asksToStay && (theirs[RETENTION] ?? "own") === "own" ? "own" : "held";
    const near = groupKind(doc) === SECRET ? claims.filter(([where]) => where === (its || namespace)) : [];
    const unlocks = unlocking(theirs[UNLOCKS], ...near.map(([, name]) => name));
    return { labels, annotations: { ...annotations, ...unlocks, [HELM_POLICY]: "keep", [RETENTION]: retention } };
  };
}

export function stampDocs(docs: Doc[], namespace: string, stamp: Stamp): Doc[] {
  const marksFor = marksForDocs(docs, namespace, stamp);
  return docs.map((doc) => {
    const { annotations, labels } = marksFor(doc);
    return marked(doc, annotations, labels);
  });
}

/** The annotation for all of these lists of claims, if there is any claim. */
export function unlocking(...lists: (string | undefined)[]): Record<string, string> {
  const names = [...new Set(lists.flatMap((list) => list?.split(",") ?? []))].sort();
  return names.length > 0 ? { [UNLOCKS]: names.join() } : {};
}

/** The namespace and name of each claim that an object is, or creates. */
function claimsOf(doc: Doc, namespace: string): [string, string][] {
  const { name, namespace: its } = doc.metadata;
  if (groupKind(doc) === CLAIM) return [[its || namespace, name]];
  if (doc.kind !== "StatefulSet" || !doc.text.includes("volumeClaimTemplates")) return [];
  type Set = { spec?: { volumeClaimTemplates?: { metadata?: { name?: string } }[] } };
  const templates = (parseYaml(doc.text, `StatefulSet ${name}`) as Set).spec?.volumeClaimTemplates ?? [];
  return templates.map(({ metadata }) => [its || namespace, `${metadata?.name}-${name}-*`]);
}
