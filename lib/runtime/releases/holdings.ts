import type { ReleaseInput } from "../../protocol/input";
import { DeclaredRelease, Inventory, LEDGER, STAMPED_LABEL } from "../../protocol/release-input";
import { inParallel } from "../cluster/calls";
import { groupOf, Item } from "../cluster/item";
import { Session } from "../cluster/session";
import { Failure } from "../errors";
import { Gate } from "../gate/gate";
import { LiveView } from "../gate/live-view";
import { HELM_NAMESPACE, HELM_RELEASE, RETENTION } from "../gate/marks";
import { ReleasePermit } from "../gate/permit";
import { KubeObject } from "../kube/types";
import { Head, keyOfDoc } from "./documents";
import { History } from "./history";
import { ByKey, readInventories } from "./inventory";
import { entryKey, Ledger } from "./ledger";

/** What a caller wants of the gate. */
export interface Intent {
  /** `partial` is a destroy with `-target`. `recreate` deletes an object that is about to be created again. */
  readonly mode: "deploy" | "destroy" | "partial" | "recreate";
  /** Releases whose stored manifests no longer count. */
  readonly leaving?: (history: History) => boolean;
  /** The release that is being rendered, which is then no cause for doubt. */
  readonly rendered?: DeclaredRelease;
  /** Whether that release is about to hold an object. */
  readonly renders?: (item: Item) => boolean;
  /** All of this stack's releases have been deployed. */
  readonly finished?: boolean;
  /** No release that is yet to be rendered can want these objects. */
  readonly certain?: boolean;
  readonly isUninstalled?: ReleasePermit["isUninstalled"];
}

/** What one deployment of an app has in a cluster, and what its code declares today. */
export class Holdings {
  /** Undefined for the first release's state. */
  static async open(session: Session): Promise<Holdings | undefined> {
    const { ledger } = session.input;
    if (!ledger) return undefined;
    const inventory = readInventories()[session.cluster];
    if (!inventory) throw new Failure(`cdk.tf.json has no cluster ${session.cluster}.`, "Run `cdktf synth`.");
    return new Holdings(
      session,
      inventory,
      await session.waiter.retry("the ledger", () => Ledger.read(session, ledger)),
    );
  }

  /** The releases that today's code has in this stack. */
  readonly own: DeclaredRelease[];
  private readonly declared = new ByKey<DeclaredRelease>();
  private readonly histories = new Map<string, Promise<History | undefined>>();
  private seen?: ReturnType<typeof Ledger.all>;

  private constructor(
    readonly session: Session,
    readonly inventory: Inventory,
    readonly ledger: Ledger,
  ) {
    this.own = inventory.releases.filter(({ stack }) => stack === inventory.stack);
    for (const release of inventory.releases) for (const key of release.objects) this.declared.add(key, release);
  }

  /** Whether a release with no stamp cannot be in this stack's state. */
  get isStamped(): boolean {
    return STAMPED_LABEL in this.session.marker.labels || this.ledger.data[LEDGER.stamped] === "true";
  }

  /** What a stack of this deployment has in its ledger. */
  stateOf(stack: string): string {
    return [stack, this.session.input.ledger!.workspace, this.inventory.stacks[stack]].join("/");
  }

  /** The ledgers of the app's other stacks. Where two deployments look alike, neither is taken for ours. */
  async siblings(): Promise<Ledger[]> {
    const { ledgers: all } = await (this.seen ??= Ledger.all(this.session));
    const of = (stack: string): Ledger[] =>
      all.filter(({ data, stackId }) => data[LEDGER.state] === this.stateOf(stack) && stackId !== this.ledger.stackId);
    if (of(this.inventory.stack).length > 0) return [];
    return Object.keys(this.inventory.stacks)
      .map(of)
      .filter(({ length }) => length === 1)
      .flat();
  }

  async stackIds(): Promise<string[]> {
    return [this.ledger, ...(await this.siblings())].map(({ stackId }) => stackId);
  }

  /** Whether it is a stack of this app's, or one of the same name that has been destroyed and has left things behind. */
  async mayTakeFrom(stackId: string, stackName: string | undefined): Promise<boolean> {
    if (stackId === this.ledger.stackId || (await this.stackIds()).includes(stackId)) return true;
    const { ledgers, complete } = await this.seen!;
    const isGone = complete && ledgers.every((ledger) => ledger.stackId !== stackId);
    return isGone && Object.hasOwn(this.inventory.stacks, stackName ?? "");
  }

  isInCode({ id }: { id: string }): boolean {
    return this.own.some((release) => release.id === id);
  }

  /** What today's code says about an installed release of the stack. */
  declarationOf(release: ReleaseInput): DeclaredRelease | undefined {
    const id = this.ledger.entryOf(release)?.id;
    return this.own.find((one) => one.id === id);
  }

  declarersOf(item: Item): DeclaredRelease[] {
    return this.declared.of(item);
  }

  /** Where today's code has a release of this name. */
  heirOf({ namespace, name }: ReleaseInput): DeclaredRelease | undefined {
    return this.inventory.releases.find((release) => release.namespace === namespace && release.name === name);
  }

  history(release: ReleaseInput): Promise<History | undefined> {
    const key = entryKey(release);
    if (!this.histories.has(key)) {
      this.histories.set(
        key,
        this.session.waiter.retry(`the release ${release.name}`, () => History.read(this.session, release)),
      );
    }
    return this.histories.get(key)!;
  }

  /** After Helm's records have changed. */
  forgetHistories(): void {
    this.histories.clear();
  }

  /** The app's releases that exist, and any others that have been asked for. */
  async installed(): Promise<History[]> {
    const named = this.inventory.releases.filter(
      (one): one is DeclaredRelease & ReleaseInput => !!one.namespace && !!one.name,
    );
    const entries = [this.ledger, ...(await this.siblings())].flatMap((ledger) => ledger.entries);
    await inParallel<ReleaseInput>([...named, ...entries], (release) => this.history(release));
    return (await Promise.all(this.histories.values())).filter((history) => history !== undefined);
  }

  /** The releases whose stored manifests list each object. */
  async listings(): Promise<ByKey<History>> {
    const listings = new ByKey<History>();
    for (const history of await this.installed()) {
      for (const doc of history.revisions.flatMap(({ docs }) => docs))
        listings.add(keyOfDoc(doc, history.namespace), history);
    }
    return listings;
  }

  /** Each call of the result gives a gate that sees the cluster as it is then. */
  async gates(intent: Intent): Promise<() => Gate> {
    const { mode, leaving } = intent;
    const listings = await this.listings();
    const [doubt] = mode === "deploy" && !intent.certain ? await this.unrendered(intent) : [];
    const isOwn = ({ stack }: DeclaredRelease): boolean => stack === this.inventory.stack;
    const permit: ReleasePermit = {
      operation: mode === "destroy" ? "destroy" : "deploy",
      stackIds: await this.stackIds(),
      harmlessKinds: this.inventory.harmlessKinds,
      isUninstalled: intent.isUninstalled,
      whyWanted: (item) => {
        if (mode === "recreate") return undefined;
        const holder = listings.of(item).find((history) => !leaving?.(history));
        const declarer = this.declarersOf(item).find((release) => mode === "deploy" || !isOwn(release));
        if (holder || declarer) return holder ? `belongs to the release ${holder}` : `is declared by ${declarer!.path}`;
        if (intent.renders?.(item)) return `is declared by ${intent.rendered!.path}`;
        return doubt && `may belong to ${doubt.path}, which is yet to be deployed`;
      },
      isDeclared: (item) => {
        const { [HELM_NAMESPACE]: namespace, [HELM_RELEASE]: name, [RETENTION]: retention } = item.annotations;
        const entry = this.ledger.entryOf({ namespace, name });
        return this.declarersOf(item).some(isOwn) || (retention !== "dropped" && !!entry && this.isInCode(entry));
      },
    };
    return () => new Gate(permit, new LiveView(this.session, this.inventory.cascades));
  }

  /** The releases that may turn out to hold objects of which nothing is known yet. */
  async unrendered({ rendered, finished }: Partial<Intent> = {}): Promise<DeclaredRelease[]> {
    const stamps = (await this.installed()).map(({ latest: { stamp } }) => stamp);
    return this.inventory.releases.filter((release) => {
      if (!release.open || release === rendered) return false;
      if (release.open === "token" && release.stack === this.inventory.stack) return !finished;
      // A stack that is renamed keeps its releases, and one that moves to another stack keeps its objects.
      return !stamps.some((stamp) => stamp?.fingerprint === release.fingerprint);
    });
  }

  /** The live object behind a document of a release. */
  live(doc: Head, namespace: string): Promise<{ item: Item; object: KubeObject } | undefined> {
    const kind = { apiGroup: groupOf(doc.apiVersion), kind: doc.kind };
    return this.session.get(kind, doc.metadata.namespace || namespace, doc.metadata.name);
  }
}
