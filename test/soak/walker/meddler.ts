/** What people do to the cluster and the state between two deploys. */
import { readFileSync, writeFileSync } from "node:fs";
import { backUpRecords, loseRecords } from "../../e2e/edits/records";
import { objectOf } from "./items";
import { VALUE } from "./model";
import { historiesIn, type Revision } from "./releases";
import type { World } from "./world";

export type Meddling = "helm rollback" | "helm upgrade" | "old state" | "old records" | "lost records";

interface Backup {
  readonly states: [path: string, content: Buffer][];
  readonly restoreRecords: () => Promise<void>;
}

export class Meddler {
  /** One for each time that the cluster was as the code said, so the last is of the present. */
  private readonly backups: Backup[] = [];

  constructor(private readonly world: World) {}

  async backUp(): Promise<void> {
    const { site, app } = this.world;
    const paths = app.project.stacks.map(({ config }) => config.terraform.backend.local.path);
    const restoreRecords = await backUpRecords(site, app);
    this.backups.push({ states: paths.map((path) => [path, readFileSync(path)]), restoreRecords });
  }

  /** Call it while the cluster is as the code says. Each way returns what it did, or undefined if it could not. */
  async meddle(): Promise<Meddling> {
    const { site, app, dice, note } = this.world;
    const ways: [Meddling, () => Promise<string | undefined>][] = [
      ["helm rollback", () => this.rollBack()],
      ["helm upgrade", () => this.upgrade()],
      ["old state", () => this.restore("state", ({ states }) => states.forEach((file) => writeFileSync(...file)))],
      ["old records", () => this.restore("records", ({ restoreRecords }) => restoreRecords())],
      ["lost records", () => loseRecords(site, app).then(() => "deleted the library's records")],
    ];
    for (const [meddling, way] of dice.shuffled(ways)) {
      const done = await way();
      if (!done) continue;
      note(`by hand: ${done}`);
      return meddling;
    }
    throw new Error("The records can always be deleted.");
  }

  /** Helm's own command, as a user would run it. */
  helm(...args: string[]): Promise<string> {
    const { app, site } = this.world;
    return app.project.run("helm", [...args, "--kubeconfig", site.kubeconfig]).then(() => `helm ${args.join(" ")}`);
  }

  private async restore(what: string, action: (backup: Backup) => unknown): Promise<string | undefined> {
    if (this.backups.length < 2) return undefined;
    const age = 1 + this.world.dice.below(Math.min(3, this.backups.length - 1));
    await action(this.backups.at(-1 - age)!);
    return `restored the ${what} from ${age} back`;
  }

  /** Only to a revision that differs in its value alone: what Helm deletes by hand is not the library's doing. */
  private async rollBack(): Promise<string | undefined> {
    const valueIn = ({ objects }: Revision) => objects[0]?.metadata.annotations?.[VALUE];
    const shapeOf = ({ objects }: Revision) =>
      objects
        .map(({ apiVersion, kind, metadata, spec }) => [apiVersion, kind, metadata.name, spec?.versions?.length].join())
        .sort()
        .join();
    const targets = [...(await historiesIn(this.world.site)).values()].flatMap((history) => {
      const live = history.at(-1)!;
      return history.filter((old) => shapeOf(old) === shapeOf(live) && valueIn(old) !== valueIn(live));
    });
    if (targets.length === 0) return undefined;
    const { name, namespace, version } = this.world.dice.pick(targets);
    return this.helm("rollback", name, String(version), "-n", namespace, "--server-side=false");
  }

  /** With the same chart, so it changes a value or only renders again. The library's post-renderer does not run. */
  private async upgrade(): Promise<string | undefined> {
    const { site, author, dice } = this.world;
    const holder = dice.pick(author.model.holders.filter(({ chart, items }) => chart && items.length > 0));
    if (!holder) return undefined;
    const { metadata } = await site.live(objectOf(holder.items[0], author.model.version));
    const release = [metadata.annotations["meta.helm.sh/release-name"], `./charts/${holder.id}`];
    const change = dice.chance(0.7) ? ["--set=value=by-hand"] : [];
    return this.helm("upgrade", ...release, "-n", holder.namespace, "--reuse-values", ...change, "--server-side=false");
  }
}
