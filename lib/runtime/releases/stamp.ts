/** What the post-renderer writes into every manifest, and so into Helm's record of it. */
import { DATA_KINDS, STACK_LABEL } from "../../protocol/release-input";
import { hasKeepMark, HELM_POLICY, Retention, RETENTION, SELF, STACK_NAME } from "../gate/marks";
import { type Doc, keyOfDoc, marked, writeDocs } from "./documents";

const PREFIX = "# kube-lifecycle: ";

/** Says whose release this is. It is the manifest's first line. */
export interface Stamp {
  readonly stackId: string;
  readonly stack: string;
  readonly id: string;
  readonly stage: string;
  readonly fingerprint: string;
  readonly chart?: string;
  /** The Helm provider's process. */
  readonly process?: string;
}

export function stampOf(manifest: string = ""): Stamp | undefined {
  return manifest.startsWith(PREFIX) ? JSON.parse(manifest.slice(PREFIX.length, manifest.indexOf("\n"))) : undefined;
}

export function writeManifest(stamp: Stamp | undefined, docs: Doc[]): string {
  return `${stamp ? `${PREFIX}${JSON.stringify(stamp)}\n` : ""}${writeDocs(docs)}`;
}

/** Marks an object as the stack's, and tells Helm to keep it: only the gate lets it go. */
export function stampDoc(doc: Doc, namespace: string, { stackId, stack }: Stamp): Doc {
  const [annotations, labels] = [doc.metadata.annotations ?? {}, doc.metadata.labels ?? {}];
  const key = keyOfDoc(doc, namespace);
  const own = String(annotations[HELM_POLICY]).trim().toLowerCase() === "keep";
  const held = DATA_KINDS.some((kind) => key.startsWith(`${kind}/`)) || hasKeepMark({ annotations, labels });
  const marks = { [SELF]: key, [STACK_NAME]: stack, ...retained(own ? "own" : held ? "held" : "soft") };
  return marked(doc, marks, { [STACK_LABEL]: stackId });
}

export function retained(retention: Retention): Record<string, string> {
  return { [RETENTION]: retention, [HELM_POLICY]: retention === "soft" ? "Keep" : "keep" };
}
