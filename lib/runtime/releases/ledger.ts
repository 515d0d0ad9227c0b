import { LedgerInput, type ReleaseInput } from "../../protocol/input";
import { LEDGER, LEDGER_LABEL, LedgerEntry } from "../../protocol/release-input";
import { insist } from "../cluster/calls";
import { CONFIG_MAPS } from "../cluster/marker";
import { Session } from "../cluster/session";
import { ignoreForbidden } from "../errors";
import { pathOf } from "../kube/discovery";
import { KubeObject } from "../kube/types";

type Data = Record<string, string>;
type ConfigMap = KubeObject & { readonly data?: Data };

export type Entry = LedgerEntry & ReleaseInput;

/** A stack's ConfigMap that lists its releases, and says how far its last deploy got. */
export class Ledger {
  static async read(session: Session, { name, stackId }: LedgerInput): Promise<Ledger> {
    const path = pathOf(CONFIG_MAPS, session.input.marker.namespace, name);
    return new Ledger(session, path, stackId, (await insist(() => session.client.get<ConfigMap>(path)))?.data ?? {});
  }

  /** Those of all stacks of all apps that can be seen, and whether that is all there are. */
  static async all(session: Session): Promise<{ ledgers: Ledger[]; complete: boolean }> {
    const list = (namespace?: string): Promise<ConfigMap[] | undefined> =>
      insist(() =>
        session.client.list<ConfigMap>(pathOf(CONFIG_MAPS, namespace), { labelSelector: LEDGER_LABEL }),
      ).catch(ignoreForbidden);
    const everywhere = await list();
    const found = everywhere ?? (await list(session.input.marker.namespace)) ?? [];
    const ledgers = found.map(
      ({ metadata: { namespace, name, labels }, data = {} }) =>
        new Ledger(session, pathOf(CONFIG_MAPS, namespace, name), labels![LEDGER_LABEL], data),
    );
    return { ledgers, complete: everywhere !== undefined };
  }

  private constructor(
    private readonly session: Session,
    private readonly path: string,
    readonly stackId: string,
    readonly data: Data,
  ) {}

  get entries(): Entry[] {
    return this.below(LEDGER.release).map(([key, value]) => {
      const [namespace, ...name] = key.split(".");
      return { ...(JSON.parse(value) as LedgerEntry), namespace, name: name.join(".") };
    });
  }

  get namespaces(): string[] {
    return this.below(LEDGER.namespace).map(([name]) => name);
  }

  entryOf({ namespace, name }: ReleaseInput): Entry | undefined {
    return this.entries.find((entry) => entry.namespace === namespace && entry.name === name);
  }

  /** Null removes a key. Releases that are rendered side by side each write their own keys. */
  async write(data: Record<string, string | null>): Promise<void> {
    if (this.session.preview) return;
    await this.session.waiter.retry("the ledger", () => this.session.client.patch(this.path, { data }));
    for (const [key, value] of Object.entries(data)) {
      if (value === null) delete this.data[key];
      else this.data[key] = value;
    }
  }

  /** Has the next deploy run these stages' steps, even if the code is by then what it was before. */
  unsettle(stages: string[]): Promise<void> {
    return this.write(Object.fromEntries(stages.map((stage) => [LEDGER.stage + stage, UNFINISHED])));
  }

  private below(prefix: string): [string, string][] {
    const found = Object.entries(this.data).filter(([key]) => key.startsWith(prefix));
    return found.map(([key, value]) => [key.slice(prefix.length), value]);
  }
}

export const UNFINISHED = "unfinished";

export function entryKey({ namespace, name }: ReleaseInput): string {
  return `${LEDGER.release}${namespace}.${name}`;
}
