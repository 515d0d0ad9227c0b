/** Helm's upgrade computes its patch in floats, which rounds a long integer. The deploy's last step writes it again. */
import { createHash } from "node:crypto";
import { insist } from "../cluster/calls";
import { Doc, keyOfDoc } from "./documents";
import { Holdings } from "./holdings";
import { pathOfDoc, Rendering } from "./ownership";
import { reapply } from "./reapply";

const KEY = "rounded.";
const LONG_INTEGER = /(?:[:[,]|^\s*-)\s*-?[1-9]\d{15,19}\s*(?:[,\]}#]|$)/m;

/** `docs` are about to be upgraded. */
export async function noteLongIntegers({ holdings, namespace, name }: Rendering, docs: Doc[]): Promise<void> {
  const notes = docs
    .filter(({ kind, text }) => kind !== "CustomResourceDefinition" && LONG_INTEGER.test(text))
    .map((doc) => JSON.stringify({ namespace, name, key: keyOfDoc(doc, namespace) }))
    .map((note) => [KEY + createHash("sha256").update(note).digest("hex").slice(0, 16), note]);
  if (notes.length > 0) await holdings.ledger.write(Object.fromEntries(notes));
}

export async function correctLongIntegers(holdings: Holdings): Promise<void> {
  const { session, ledger } = holdings;
  for (const [entry, note] of Object.entries(ledger.data).filter(([key]) => key.startsWith(KEY))) {
    const { key, ...release } = JSON.parse(note) as { namespace: string; name: string; key: string };
    const doc = (await holdings.history(release))?.current.docs.find((one) => keyOfDoc(one, release.namespace) === key);
    const path = doc && (await pathOfDoc(session, doc, release.namespace));
    const live = path && (await insist(() => session.client.get(path)));
    if (live) await reapply(session, { path, doc, release, live });
    await ledger.write({ [entry]: null });
  }
}
