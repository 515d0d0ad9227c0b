/** Helm's records of one release. */
import { isDeepStrictEqual } from "node:util";
import { chunk } from "es-toolkit/array";
import type { ReleaseInput } from "../../protocol/input";
import { inParallel, insist } from "../cluster/calls";
import { Session } from "../cluster/session";
import { ignoring, Transient } from "../errors";
import { hashOf } from "../hash";
import { KubeClient } from "../kube/client";
import {
  crdFilesIn,
  DISARMED,
  HelmSecret,
  newestFirst,
  pack,
  secretsIn,
  statusOf,
  StoredRelease,
  unpack,
} from "../kube/helm";
import { Doc, hooksIn, keyOfDoc, readDocs } from "./documents";
import { Stamp, stampOf, withoutStamp, writeManifest } from "./stamp";

/** Proxies limit the length of a URL. */
const NAMES_AT_ONCE = 100;
const MAX_CONFLICTS = 5;

/** A parked record has this owner and this start of its name, and Helm does not see it. */
const PARKED = "kube-lifecycle";

/** The whole of a record that was listed by its metadata. Undefined if it has gone. */
export function withData(client: KubeClient, { metadata }: HelmSecret): Promise<HelmSecret | undefined> {
  return insist(() => client.get<HelmSecret>(`${secretsIn(metadata.namespace!)}/${metadata.name}`));
}

/** A change to a record. */
export interface Edit {
  readonly docs?: Doc[];
  readonly status?: string;
  /** Null removes it. */
  readonly stamp?: Stamp | null;
  /** Whether an uninstall runs its delete hooks. */
  readonly armed?: boolean;
}

export class Revision {
  stored!: StoredRelease;
  stamp?: Stamp;
  private parsed?: Doc[];
  private parsedHooks?: Doc[];
  private defined?: string[];

  constructor(
    private readonly client: KubeClient,
    public secret: HelmSecret,
  ) {
    this.load(secret);
  }

  get status(): string {
    return this.stored.info?.status ?? "unknown";
  }

  get isBusy(): boolean {
    return this.status.startsWith("pending-") || this.status === "uninstalling";
  }

  /** Tells it from every other revision, even of a release that has been installed anew. */
  get key(): string {
    return hashOf(`${this.stored.version} ${this.stored.info?.last_deployed}`);
  }

  get docs(): Doc[] {
    const isCarried = (doc: Doc): boolean =>
      !!this.stamp?.carried?.includes(keyOfDoc(doc, this.secret.metadata.namespace!));
    return (this.parsed ??= readDocs(withoutStamp(this.stored.manifest)).filter((doc) => !isCarried(doc)));
  }

  get hooks(): Doc[] {
    return (this.parsedHooks ??= hooksIn(this.stored));
  }

  /** The names of the CRDs that it brings, from its templates and from its `crds/`. */
  get definitions(): string[] {
    return (this.defined ??= [...this.docs, ...crdFilesIn(this.stored).flatMap(readDocs)].flatMap(
      ({ kind, metadata }) => (kind === "CustomResourceDefinition" ? metadata.name : []),
    ));
  }

  /** Writes what `edit` changes, if anything. If somebody else has written it meanwhile, it edits what they wrote. */
  async rewrite(edit: (revision: Revision) => Edit | Promise<Edit>): Promise<void> {
    for (let attempt = 0; attempt < MAX_CONFLICTS; attempt++) {
      const stored = this.edited(await edit(this));
      if (isDeepStrictEqual(stored, this.stored)) return;
      const { namespace, name, resourceVersion } = this.secret.metadata;
      const patch = {
        metadata: { resourceVersion, labels: { status: stored.info?.status } },
        data: { release: pack(stored) },
      };
      const written = await insist(() =>
        this.client.patch<HelmSecret>(`${secretsIn(namespace!)}/${name}`, patch),
      ).catch((error: unknown) => ignoring(409)(error) ?? null);
      const now = written === null ? await withData(this.client, this.secret) : written;
      if (now) this.load(now);
      if (written || !now) return;
    }
    throw new Transient(`Helm's record ${this.secret.metadata.name} keeps changing`, "Let the other run end.");
  }

  private edited({ docs, status, stamp = this.stamp, armed }: Edit): StoredRelease {
    const { stored } = this;
    const sameDocs =
      !docs ||
      (!this.stamp?.carried && docs.length === this.docs.length && docs.every((doc, at) => doc === this.docs[at]));
    const isSame = sameDocs && JSON.stringify(stamp) === JSON.stringify(this.stamp);
    const arm = (event: string): string => event.replace(/^(.*\/)?(?=(pre|post)-delete$)/, armed ? "" : DISARMED);
    return {
      ...stored,
      ...(!isSame && {
        manifest: writeManifest(stamp ? { ...stamp, carried: undefined } : undefined, docs ?? this.docs),
      }),
      ...(status && { info: { ...stored.info, status } }),
      ...(armed !== undefined &&
        stored.hooks && {
          hooks: stored.hooks.map((hook) => ({ ...hook, ...(hook.events && { events: hook.events.map(arm) }) })),
        }),
    };
  }

  private load(secret: HelmSecret): void {
    this.secret = secret;
    this.stored = unpack(secret, { namespace: secret.metadata.namespace!, name: secret.metadata.labels!.name });
    this.stamp = stampOf(this.stored.manifest);
    this.parsed = this.parsedHooks = this.defined = undefined;
  }
}

export class History implements ReleaseInput {
  /** Undefined if there is no such release. */
  static async read(session: Session, { namespace, name }: ReleaseInput): Promise<History | undefined> {
    return (await History.readAll(session, namespace, [name]))[0];
  }

  /** Those that exist, in two requests for each hundred. */
  static async readAll(session: Session, namespace: string, names: string[]): Promise<History[]> {
    const histories: History[] = [];
    for (const some of chunk(names, NAMES_AT_ONCE)) {
      const selector = `owner in (helm,${PARKED}),name in (${some})`;
      const list = (labelSelector: string, metadataOnly: boolean): Promise<HelmSecret[]> =>
        insist(() => session.client.list<HelmSecret>(secretsIn(namespace), { labelSelector, metadataOnly }));
      const [listed, recent] = await Promise.all([list(selector, true), list(`${selector},status!=superseded`, false)]);
      const planned = session.preview?.records.filter(({ metadata }) => metadata.namespace === namespace) ?? [];
      const whole = new Map([...recent, ...planned].map((secret) => [secret.metadata.uid, secret]));
      const all = newestFirst(
        [...listed, ...planned].filter(({ metadata }) => !session.preview?.gone.has(metadata.uid!)),
      );
      await inParallel(some, async (name) => {
        const history = new History(
          session,
          namespace,
          name,
          all.filter(({ metadata }) => metadata.labels?.name === name),
        );
        await history.load(whole);
        if (history.revisions.length > 0) histories.push(history);
      });
    }
    return histories;
  }

  /** The newest one there is. An upgrade by hand has none of its own. */
  stamp?: Stamp;
  /** The latest, and then the deployed one if that is another. The objects of either may be in the cluster. */
  readonly revisions: Revision[] = [];

  private constructor(
    private readonly session: Session,
    readonly namespace: string,
    readonly name: string,
    /** Only their metadata, newest first. */
    readonly secrets: HelmSecret[],
  ) {}

  get latest(): Revision {
    return this.revisions[0];
  }

  /** What Helm compares an upgrade with. */
  get current(): Revision {
    return this.revisions.at(-1)!;
  }

  get wasEverDeployed(): boolean {
    return this.secrets.some((secret) => ["deployed", "superseded"].includes(statusOf(secret)));
  }

  get isParked(): boolean {
    return this.visible.length < this.secrets.length;
  }

  private get visible(): HelmSecret[] {
    return this.secrets.filter(({ metadata }) => metadata.labels?.owner === "helm");
  }

  toString(): string {
    return `${this.namespace}/${this.name}`;
  }

  async revision(secret: HelmSecret): Promise<Revision | undefined> {
    const whole = await withData(this.session.client, secret);
    return whole && new Revision(this.session.client, whole);
  }

  /** The revision that was deployed before the latest. */
  async previous(): Promise<Revision | undefined> {
    const secret = this.visible.slice(1).find((one) => statusOf(one) === "superseded");
    return secret && this.revision(secret);
  }

  /** Hides it from Helm, so that Terraform's uninstall of an old address finds nothing to do. */
  async park(): Promise<void> {
    for (const secret of this.visible) await this.copy(secret, `${PARKED}.${secret.metadata.name}`, PARKED);
    await this.remove(this.visible);
  }

  async unpark(): Promise<void> {
    const parked = this.secrets.filter((secret) => !this.visible.includes(secret));
    if (parked.length === 0) return;
    const contents = (secrets: HelmSecret[]): Promise<unknown[]> =>
      Promise.all(secrets.map(async (secret) => (await withData(this.session.client, secret))?.data?.release));
    const [ours, there] = [await contents(parked), await contents(this.visible)];
    // Unless it has been installed anew meanwhile.
    for (const secret of there.every((one) => ours.includes(one)) ? parked : []) {
      await this.copy(secret, secret.metadata.name.slice(PARKED.length + 1), "helm");
    }
    await this.remove(parked);
  }

  /** Deletes Helm's records, and none of the release's objects. */
  async remove(secrets: HelmSecret[] = this.secrets): Promise<void> {
    const { client, preview } = this.session;
    for (const { metadata } of secrets.toReversed()) {
      if (preview) preview.gone.add(metadata.uid!);
      else await insist(() => client.delete(`${secretsIn(this.namespace)}/${metadata.name}`, { uid: metadata.uid }));
    }
  }

  private async load(whole: Map<string | undefined, HelmSecret>): Promise<void> {
    const shown = this.visible.length > 0 ? this.visible : this.secrets;
    const deployed = shown.find((secret) => statusOf(secret) === "deployed");
    for (const secret of new Set([shown[0], deployed])) {
      const known = secret && whole.get(secret.metadata.uid);
      const revision = known ? new Revision(this.session.client, known) : secret && (await this.revision(secret));
      if (revision) this.revisions.push(revision);
    }
    this.stamp = this.revisions[0]?.stamp;
    for (const secret of shown.slice(1)) this.stamp ??= (await this.revision(secret))?.stamp;
  }

  private async copy(secret: HelmSecret, name: string, owner: string): Promise<void> {
    const whole = await withData(this.session.client, secret);
    if (!whole) return;
    const copy = { ...whole, metadata: { name, labels: { ...whole.metadata.labels, owner } } };
    await insist(() => this.session.client.create(secretsIn(this.namespace), copy)).catch(ignoring(409));
  }
}
