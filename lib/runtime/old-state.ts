/** All that opens what earlier releases left: the inputs of their steps, and their records in the cluster. */
import type { BaseInput, DrainInput, ReleaseInput } from "../protocol/input";
import { insist } from "./cluster/calls";
import type { Item } from "./cluster/item";
import { CONFIG_MAPS } from "./cluster/marker";
import type { Session } from "./cluster/session";
import { ignoreForbidden } from "./errors";
import { HELM_POLICY, RETENTION } from "./gate/marks";
import { pathOf } from "./kube/discovery";
import type { KubeObject } from "./kube/types";

const LEDGER = "kube-lifecycle/ledger";
const TICKET = "kube-lifecycle/ticket";

/** A step's input in today's form. Format 2 had the stack's ID under `ledger`, and format 1 had none. */
export function upgradeInput<T extends BaseInput>(input: T): T {
  const { ledger, stack, drain } = input as { ledger?: { stackId: string }; stack?: object; drain?: DrainInput };
  if (stack) return input;
  if (ledger) return { ...input, stack: { id: ledger.stackId } };
  // In format 1, no scope meant the whole cluster.
  return drain ? { ...input, drain: { wholeCluster: true, ...drain } } : input;
}

/** What format 2 kept in a ConfigMap of its own, which Terraform deletes in the deploy that upgrades. */
export interface Ledger {
  readonly entries: (ReleaseInput & { id: string; path?: string; fresh?: boolean; adopted?: boolean })[];
  readonly namespaces: string[];
}

export async function readLedger(session: Session, stackId: string): Promise<Ledger | undefined> {
  const found = await labelled(session, `${LEDGER}=${stackId}`);
  const data = found.flatMap((one) => Object.entries(one.data ?? {}));
  const below = (prefix: string): [string, string][] =>
    data.flatMap(([key, value]): [string, string][] =>
      key.startsWith(prefix) ? [[key.slice(prefix.length), value]] : [],
    );
  const entries = below("release.").map(([key, value]) => {
    const [namespace, ...name] = key.split(".");
    return { ...JSON.parse(value), namespace, name: name.join(".") };
  });
  return found.length > 0 ? { entries, namespaces: below("namespace.").map(([name]) => name) } : undefined;
}

/** A killed deploy of format 2 can leave ConfigMaps that Terraform has no state for. */
export async function removeLedger(session: Session, stackId: string): Promise<void> {
  for (const label of [LEDGER, TICKET]) {
    for (const { metadata } of await labelled(session, `${label}=${stackId}`))
      await insist(() => session.client.delete(pathOf(CONFIG_MAPS, metadata.namespace, metadata.name)));
  }
}

type ConfigMap = KubeObject & { readonly data?: Record<string, string> };

async function labelled({ client, input }: Session, labelSelector: string): Promise<ConfigMap[]> {
  const path = pathOf(CONFIG_MAPS, input.marker.namespace);
  return (await insist(() => client.list<ConfigMap>(path, { labelSelector })).catch(ignoreForbidden)) ?? [];
}

/** Format 2 spelt its own policy "Keep" on most objects, so "keep" there is somebody's wish. */
export function isKeptByHand({ annotations }: Item): boolean {
  return annotations[RETENTION] === "soft" && annotations[HELM_POLICY] === "keep";
}
