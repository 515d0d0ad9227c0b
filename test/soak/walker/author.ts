/** The edits that a team makes to its code over the years. */
import type { Dice } from "./dice";
import { FAMILIES } from "./items";
import { type Holder, itemsOf, type Model } from "./model";

/** Tells whether an item is in the cluster. */
type Exists = (item: string) => boolean;

export class Author {
  model: Model;
  /** The earlier states of the code, oldest first. */
  private history: Model[] = [];
  private names = 0;

  constructor(
    private readonly dice: Dice,
    twoStacks: boolean,
  ) {
    this.model = { twoStacks, holders: [], version: 1, hasOperator: true };
    this.add(FAMILIES.slice(0, 3).flat());
    this.add(FAMILIES.slice(3, 6).flat());
    this.add(FAMILIES.slice(6).flat(), true);
  }

  /** Makes one random edit, and says which. */
  edit(exists: Exists): string {
    const before = structuredClone(this.model);
    for (;;) {
      const [name, edit] = this.dice.pick(Object.entries(this.edits(exists)));
      const holder: Holder | undefined = this.dice.pick(this.model.holders);
      if (!holder && name !== "add") continue;
      const subject = holder ? `${holder.id}: ${holder.items.join(", ")}` : "";
      edit(holder);
      if (JSON.stringify(this.model) === JSON.stringify(before)) continue;
      // Kubernetes refuses a CRD that drops a stored version, so no revert goes back past a new one.
      this.history = before.version === this.model.version ? [...this.history, before] : [];
      return `${name} (${subject})`;
    }
  }

  /** Goes back to an earlier state, mostly the last, and says which. Undefined if none could be deployed. */
  revert(exists: Exists): string | undefined {
    const possible = this.history.filter((model) => canDeploy(model, exists));
    if (possible.length === 0) return undefined;
    const earlier = this.dice.chance(0.7) ? possible.at(-1)! : this.dice.pick(possible);
    const distance = this.history.length - this.history.indexOf(earlier);
    this.history.push(this.model);
    this.model = structuredClone(earlier);
    return `revert to the code ${distance} back`;
  }

  /** Code that is never meant to be deployed: it lacks a construct, and has other values. */
  otherBranch(): Model {
    const holders = this.dice.shuffled(this.model.holders).slice(1);
    return { ...this.model, holders: holders.map((holder) => ({ ...holder, value: "other-branch" })) };
  }

  private edits(exists: Exists): Record<string, (holder: Holder) => unknown> {
    const { dice, model } = this;
    const settled = ({ items }: Holder) => items.every(exists);
    const take = (holder: Holder) => holder.items.splice(dice.below(holder.items.length), 1);
    const drop = (holder: Holder) => (model.holders = model.holders.filter((one) => one !== holder));
    const moveItem = (holder: Holder) => {
      const to = dice.pick(model.holders);
      if (to !== holder && settled(holder)) to.items.push(...take(holder));
    };
    const changeValues = (holders: Holder[]) => holders.forEach((one) => (one.value = this.newName("value-")));
    return {
      "change a value": (holder) => changeValues([holder]),
      "change every value": () => changeValues(model.holders),
      rename: (holder) => (holder.id = this.newName()),
      "move an object": moveItem,
      "move another object": moveItem,
      "move a construct": (holder) => (holder.place = this.newPlace()),
      split: (holder) => settled(holder) && holder.items.length > 1 && this.add(take(holder), dice.chance(0.4)),
      merge: (holder) => {
        const to = dice.pick(model.holders);
        if (to === holder || !settled(holder)) return;
        to.items.push(...holder.items);
        drop(holder);
      },
      "turn between chart and manifest": (holder) =>
        settled(holder) && Object.assign(holder, { chart: !holder.chart, id: this.newName(), name: undefined }),
      "change the namespace": (holder) => (holder.namespace = holder.namespace === "default" ? "ops" : "default"),
      "remove an object": (holder) => this.remove(take(holder)),
      "remove the StatefulSet": () => this.remove(["set"]),
      "remove a construct": (holder) => {
        this.remove(holder.items);
        drop(holder);
      },
      add: () => {
        const absent = FAMILIES.filter((family) => family.every((item) => !itemsOf(model).includes(item)));
        if (absent.length > 0) this.add([...dice.pick(absent)]);
      },
      "change a CRD's version": () =>
        inOneManifest(model, ["crd-a", "thing-a"]) && exists("thing-a") && model.version++,
      "add or remove the operator": () => (model.hasOperator = !model.hasOperator),
    };
  }

  private add(items: string[], chart = false): void {
    const id = this.newName();
    const name = this.dice.chance(0.5) ? `fixed-${id}` : undefined;
    const value = this.newName("value-");
    this.model.holders.push({ id, chart, name, place: this.newPlace(), namespace: "default", value, items });
  }

  /** With the rest of each family that it heads. */
  private remove(items: string[]): void {
    const all = items.flatMap((item) => FAMILIES.find(([head]) => head === item) ?? item);
    for (const holder of this.model.holders) holder.items = holder.items.filter((item) => !all.includes(item));
  }

  private newName(prefix = "h"): string {
    return `${prefix}${this.names++}`;
  }

  private newPlace(): Holder["place"] {
    const later = this.model.twoStacks ? (["later", "later"] as const) : [];
    return this.dice.pick(["controllers", "config", "workloads", ...later] as const);
  }
}

function inOneManifest({ holders }: Model, family: string[]): boolean {
  return holders.some(({ chart, items }) => !chart && family.every((item) => items.includes(item)));
}

/** Code that relied on the head of a family being there cannot be deployed once that has gone. */
function canDeploy(model: Model, exists: Exists): boolean {
  const declared = FAMILIES.filter(([, member]) => itemsOf(model).includes(member));
  return declared.every((family) => family.every(exists) || inOneManifest(model, family));
}
