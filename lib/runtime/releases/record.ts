import { createHash, randomUUID } from "node:crypto";
import type { ReleaseInput } from "../../protocol/input";
import { RECORD_PREFIX } from "../../protocol/release-input";
import { Session } from "../cluster/session";
import { labelOf } from "../kube/helm";
import { Ledger, readLedger } from "../old-state/ledger";

const DEPLOYED = `${RECORD_PREFIX}deployed`;
const UNFINISHED = `${RECORD_PREFIX}unfinished`;
const REPAIR = `${RECORD_PREFIX}repair`;
/** Followed by a hash of a release's name. */
const STARTED = `${RECORD_PREFIX}started-`;

export interface Entry extends ReleaseInput {
  readonly id: string;
  /** The construct's. */
  readonly path?: string;
  /** The key of the revision that Terraform's state stands for. Empty if it is known to stand for none. */
  readonly revision?: string;
  /** No deploy has finished since its first install, so Terraform may have no state for it. */
  readonly fresh?: boolean;
  /** Those of its objects. */
  readonly namespaces?: string[];
}

export interface Deployed {
  readonly generation: string;
  /** A hash of the stack's code. */
  readonly code: string;
  /** The request for a repair that it has seen to. */
  readonly repaired: string;
  readonly entries: Entry[];
  readonly namespaces: string[];
}

/**
 * What the stack's last deploy left, in annotations of its marker. It spares a plan from searching the cluster. Without
 * it the steps run once more, and keep whatever they cannot be sure of.
 */
export class StackRecord {
  static async read(session: Session, stackId: string): Promise<StackRecord> {
    const annotations = session.marker.metadata?.annotations ?? {};
    const started = Object.keys(annotations).filter((key) => key.startsWith(STARTED));
    const deployed = annotations[DEPLOYED] ? (JSON.parse(annotations[DEPLOYED]) as Deployed) : undefined;
    const ledger = deployed ? undefined : await readLedger(session, stackId);
    const all = [
      ...((deployed ?? ledger)?.entries ?? []),
      ...started.map((key) => JSON.parse(annotations[key]) as Entry),
    ];
    return new StackRecord(session, deployed, new Map(all.map((entry) => [labelOf(entry), entry])), ledger);
  }

  private constructor(
    private readonly session: Session,
    readonly deployed: Deployed | undefined,
    private readonly byName: Map<string, Entry>,
    readonly ledger?: Ledger,
  ) {}

  /** Whether the last deploy finished, and nothing has begun since. */
  get isSettled(): boolean {
    return !!this.deployed && !(UNFINISHED in this.annotations);
  }

  get entries(): Entry[] {
    return [...this.byName.values()];
  }

  /** Wherever the stack has had objects. */
  get namespaces(): string[] {
    const ofEntries = this.entries.flatMap(({ namespace, namespaces = [] }) => [namespace, ...namespaces]);
    return [...((this.deployed ?? this.ledger)?.namespaces ?? []), ...ofEntries];
  }

  get repair(): string {
    return this.annotations[REPAIR] ?? "";
  }

  get wantsRepair(): boolean {
    return this.repair !== (this.deployed?.repaired ?? "");
  }

  entryOf(release: ReleaseInput): Entry | undefined {
    return this.byName.get(labelOf(release));
  }

  /** Has the next deploy run the steps, even if the code is by then what it was before. */
  unsettle(): Promise<void> {
    return this.write({ [UNFINISHED]: randomUUID() });
  }

  /** Before Helm installs or upgrades a release. */
  start(entry: Entry): Promise<void> {
    const key = STARTED + createHash("sha256").update(labelOf(entry)).digest("hex").slice(0, 16);
    return this.write({ [key]: JSON.stringify(entry), [UNFINISHED]: randomUUID() });
  }

  requestRepair(): Promise<void> {
    return this.write({ [REPAIR]: randomUUID() });
  }

  finish(deployed: Deployed, isSettled: boolean): Promise<void> {
    const started = Object.keys(this.annotations).filter((key) => key.startsWith(STARTED));
    return this.write({
      ...Object.fromEntries(started.map((key) => [key, null])),
      [DEPLOYED]: JSON.stringify(deployed),
      [UNFINISHED]: isSettled ? null : randomUUID(),
    });
  }

  private get annotations(): Record<string, string> {
    return this.session.marker.metadata?.annotations ?? {};
  }

  private async write(annotations: Record<string, string | null>): Promise<void> {
    if (!this.session.preview) await this.session.marker.annotate(annotations);
  }
}
