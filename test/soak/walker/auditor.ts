/** Knows what must be in the cluster, and checks it. */
import type { KubeObject } from "../../sandbox";
import { claim, configMap, object } from "../../e2e/teardown/objects";
import { DISPOSABLE, FAMILIES, isClaim, objectOf, SET_CLAIM } from "./items";
import { itemsOf, VALUE } from "./model";
import { historiesIn } from "./releases";
import type { World } from "./world";

export class Auditor {
  /** The UID that each item must keep: while it is declared, and for good if it is a claim. */
  private readonly uids = new Map<string, string>();
  private readonly foreign: KubeObject[] = [];

  constructor(private readonly world: World) {}

  /** The items that are in the cluster, in the version that the code has. */
  async existing(): Promise<Set<string>> {
    const found = new Set<string>();
    for (const item of FAMILIES.flat()) if (await this.world.site.live(this.objectOf(item))) found.add(item);
    // What is in a container that is being deleted goes with it.
    for (const [head, member] of FAMILIES) if (!found.has(head)) found.delete(member);
    return found;
  }

  /** Call it after an edit or a run. What the code declares and the cluster has must stay from now on. */
  async follow(): Promise<void> {
    const { declared } = this;
    for (const item of this.uids.keys()) if (!declared.includes(item) && !isClaim(item)) this.uids.delete(item);
    const existing = await this.existing();
    for (const item of [...declared.filter((one) => existing.has(one)), SET_CLAIM]) {
      const uid = this.uids.get(item) ?? (await this.uidOf(this.objectOf(item)));
      if (uid) this.uids.set(item, uid);
    }
  }

  async expectNothingLost(): Promise<void> {
    for (const one of this.foreign) {
      const { name, uid } = one.metadata;
      if ((await this.uidOf(one)) !== uid) throw new Error(`Lost: the foreign ${one.kind} ${name}`);
    }
    for (const [item, uid] of this.uids) {
      if ((await this.uidOf(this.objectOf(item))) !== uid) throw new Error(`Lost: ${item}`);
    }
  }

  /** How the releases and objects of the code differ from those in the cluster. */
  async differences(): Promise<string[]> {
    const { site, author } = this.world;
    const found: string[] = [];
    for (const { items, value } of author.model.holders) {
      for (const item of items) {
        const live = await site.live(this.objectOf(item));
        const shown = live?.metadata.annotations?.[VALUE];
        if (shown !== value) found.push(live ? `${item} shows ${shown}, not ${value}` : `${item} is missing`);
      }
    }
    const histories = await historiesIn(site);
    for (const id of this.releases) {
      const status = histories.get(id)?.at(-1)?.status ?? "missing";
      if (status !== "deployed") found.push(`the release ${id} is ${status}`);
    }
    return found;
  }

  /** What has left the code, has no reason to stay, and is still there. */
  async leftovers(): Promise<string[]> {
    const { declared, releases } = this;
    const existing = await this.existing();
    const installed = [...(await historiesIn(this.world.site)).keys()];
    return [
      ...DISPOSABLE.filter((item) => existing.has(item) && !declared.includes(item)),
      ...installed.filter((id) => !releases.includes(id)).map((id) => `the release ${id}`),
    ].map((what) => `${what} is still there`);
  }

  /** A destroy takes the declared claims too, but nothing that had to stay. */
  async expectDestroyed(): Promise<void> {
    const { declared } = this;
    for (const item of declared) this.uids.delete(item === "set" ? SET_CLAIM : item);
    this.uids.delete("set");
    await this.expectNothingLost();
    const existing = await this.existing();
    const left = [...DISPOSABLE, ...declared.filter(isClaim)].filter((item) => existing.has(item));
    left.push(...(await historiesIn(this.world.site)).keys());
    if (left.length > 0) throw new Error(`The destroy left: ${left.join(", ")}`);
  }

  /** Puts somebody else's object into one of the declared Namespaces or CRDs. */
  async plantForeign(): Promise<void> {
    const { site, dice, note } = this.world;
    const container = dice.pick(this.declared.filter((item) => /^(space|crd)-/.test(item)));
    if (!container) return;
    const name = `foreign-${this.foreign.length}`;
    const planted = container.startsWith("space")
      ? dice.pick([claim, configMap])(`${container}/${name}`)
      : object(this.objectOf(container.replace("crd", "thing")).apiVersion, "Thing", `default/${name}`);
    this.foreign.push(await site.plant(planted));
    note(`planted ${name} in ${container}`);
  }

  private get declared(): string[] {
    return itemsOf(this.world.author.model);
  }

  /** The `namespace/name` of each release in the code. */
  private get releases(): string[] {
    return this.world.app.project.stacks
      .flatMap(({ config }) => Object.values<any>(config.resource?.helm_release ?? {}))
      .map(({ namespace = "default", name }) => `${namespace}/${name}`);
  }

  private objectOf(item: string): KubeObject {
    return objectOf(item, this.world.author.model.version);
  }

  /** In whichever version is served, as a deploy may have stopped on either side of a change. */
  private async uidOf(one: KubeObject): Promise<string | undefined> {
    const { site } = this.world;
    const [group, version] = one.apiVersion.split("/");
    const served = version && (await site.kube.api.get(`/apis/${group}`))?.preferredVersion.groupVersion;
    return (await site.live({ ...one, apiVersion: served || one.apiVersion }))?.metadata.uid;
  }
}
