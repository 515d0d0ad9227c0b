/** Helm's records of one release. */
import type { ReleaseInput } from "../../protocol/input";
import { insist } from "../cluster/calls";
import { Session } from "../cluster/session";
import { hasStatus } from "../errors";
import { KubeClient } from "../kube/client";
import { crdFilesIn, HelmSecret, newestFirst, pack, secretsIn, StoredRelease, unpack } from "../kube/helm";
import { Doc, readDocs } from "./documents";
import { Stamp, stampOf, writeManifest } from "./stamp";

/** A parked record has this owner and this start of its name, and Helm does not see it. */
const PARKED = "kube-lifecycle";

/** The whole of a record that was listed by its metadata. Undefined if it has gone. */
export function withData(client: KubeClient, { metadata }: HelmSecret): Promise<HelmSecret | undefined> {
  return insist(() => client.get<HelmSecret>(`${secretsIn(metadata.namespace!)}/${metadata.name}`));
}

export class Revision {
  readonly stored: StoredRelease;
  readonly stamp?: Stamp;
  private parsed?: Doc[];
  private defined?: string[];

  constructor(
    private readonly client: KubeClient,
    readonly secret: HelmSecret,
  ) {
    this.stored = unpack(secret, { namespace: secret.metadata.namespace!, name: secret.metadata.labels!.name });
    this.stamp = stampOf(this.stored.manifest);
  }

  get status(): string {
    return this.stored.info?.status ?? "unknown";
  }

  get docs(): Doc[] {
    return (this.parsed ??= readDocs(this.stored.manifest ?? ""));
  }

  /** The names of the CRDs that it brings, from its templates and from its `crds/`. */
  get definitions(): string[] {
    return (this.defined ??= [...this.docs, ...crdFilesIn(this.stored).flatMap(readDocs)].flatMap(
      ({ kind, metadata }) => (kind === "CustomResourceDefinition" ? metadata.name : []),
    ));
  }

  get withoutDeleteHooks(): StoredRelease["hooks"] {
    return this.stored.hooks?.filter(({ events }) => !events?.some((event) => event.endsWith("-delete")));
  }

  /** Writes it back if that changes anything. With `ifUnchanged`, it fails if Helm has written it meanwhile. */
  async save({
    docs = this.docs,
    status = this.status,
    hooks = this.stored.hooks,
    ifUnchanged = false,
  } = {}): Promise<void> {
    const sameDocs = docs.length === this.docs.length && docs.every((doc, index) => doc === this.docs[index]);
    if (sameDocs && status === this.status && hooks?.length === this.stored.hooks?.length) return;
    Object.assign(this.stored, { hooks, info: { ...this.stored.info, status } });
    if (!sameDocs) this.stored.manifest = writeManifest(this.stamp, (this.parsed = docs));
    const { namespace, name, uid } = this.secret.metadata;
    const resourceVersion = ifUnchanged ? this.secret.metadata.resourceVersion : undefined;
    const patch = { metadata: { uid, resourceVersion, labels: { status } }, data: { release: pack(this.stored) } };
    await insist(() => this.client.patch(`${secretsIn(namespace!)}/${name}`, patch));
  }
}

export class History implements ReleaseInput {
  /** Undefined if there is no such release. */
  static async read(session: Session, { namespace, name }: ReleaseInput): Promise<History | undefined> {
    const options = { labelSelector: `owner in (helm,${PARKED}),name=${name}`, metadataOnly: true };
    const listed = await insist(() => session.client.list(secretsIn(namespace), options));
    const all = newestFirst(listed.filter(({ metadata }) => !session.preview?.gone.has(metadata.uid!)));
    const history = new History(session, namespace, name, all);
    const shown = history.visible.length > 0 ? history.visible : all;
    const deployed = shown.find(({ metadata }) => metadata.labels?.status === "deployed");
    for (const secret of new Set([shown[0], deployed])) {
      const revision = secret && (await history.revision(secret));
      if (revision) history.revisions.push(revision);
    }
    return history.revisions.length > 0 ? history : undefined;
  }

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
    return this.secrets.some(({ metadata }) => ["deployed", "superseded"].includes(metadata.labels?.status ?? ""));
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

  /** An upgrade by hand has no stamp, so this looks further back. */
  async lastStamp(): Promise<Stamp | undefined> {
    let { stamp } = this.latest;
    for (const secret of this.secrets) stamp ??= (await this.revision(secret))?.stamp;
    return stamp;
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

  private async copy(secret: HelmSecret, name: string, owner: string): Promise<void> {
    const whole = await withData(this.session.client, secret);
    if (!whole) return;
    const copy = { ...whole, metadata: { name, labels: { ...whole.metadata.labels, owner } } };
    await insist(() => this.session.client.create(secretsIn(this.namespace), copy)).catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
    });
  }
}
