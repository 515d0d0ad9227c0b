/** Helm's upgrade computes its patch in floats, which rounds a long integer. The deploy's last step writes it again. */
import { insist } from "../cluster/calls";
import { History } from "./history";
import { pathOfDoc } from "./ownership";
import { reapply } from "./reapply";
import { Stack } from "./stack";

const LONG_INTEGER = /(?:[:[,]|^\s*-)\s*-?[1-9]\d{15,19}\s*(?:[,\]}#]|$)/m;

export async function correctLongIntegers({ session }: Stack, release: History): Promise<void> {
  if (release.latest.stored.version === 1) return;
  for (const doc of release.latest.docs) {
    if (doc.kind === "CustomResourceDefinition" || !LONG_INTEGER.test(doc.text)) continue;
    const path = await pathOfDoc(session, doc, release.namespace);
    const live = path && (await insist(() => session.client.get(path)));
    if (live) await reapply(session, { path, doc, release, live });
  }
}
