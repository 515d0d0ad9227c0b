/** An app's code as data, and the edits that a team makes to it over the years. */
import { charts, crd, type KubeObject } from "../../sandbox";
import { type Code, type Deployment, writeChart } from "../../e2e/edits/site";
import { claim, namespace, object, service } from "../../e2e/teardown/objects";

export const OPERATOR_GROUP = "sandbox.example.com";

interface Holder {
  id: string;
  chart: boolean;
  /** A fixed release name, which a rename keeps. */
  name?: string;
  place: "controllers" | "config" | "workloads" | "later";
  namespace: string;
  items: string[];
}

/** The first of each family must exist before the others can be created, so they enter the code in one manifest. */
const FAMILIES = [
  ["space-a", "claim-a"],
  ["space-b"],
  ["crd-a", "thing-a"],
  ["crd-b"],
  ["claim-b"],
  ["claim-c"],
  ["service"],
];

export class Model {
  holders: Holder[] = [];
  /** Of crd-a. */
  version = 1;
  /** With a Widget of the stack's, in a manifest that stays. */
  hasOperator = true;
  private names = 0;

  constructor(
    private readonly random: () => number,
    private readonly twoStacks: boolean,
  ) {
    for (const family of [FAMILIES.slice(0, 3), FAMILIES.slice(3, 5), FAMILIES.slice(5)]) this.add(family.flat());
  }

  get items(): string[] {
    return this.holders.flatMap(({ items }) => items);
  }

  objectOf(item: string): KubeObject {
    const [kind, letter] = item.split("-");
    if (kind === "space") return namespace(item);
    if (kind === "claim") return claim(`${letter === "a" ? "space-a" : "default"}/${item}`);
    if (kind === "service") return service("default/walked");
    const group = `${letter}.walk.example.com`;
    const latest = letter === "a" ? this.version : 1;
    if (kind === "thing") return object(`${group}/v${latest}`, "Thing", `default/${item}`);
    const definition = crd(`${group}/v1`, "Thing");
    const [shape] = definition.spec.versions;
    // Old versions stay listed, as objects were stored in them.
    definition.spec.versions = Array.from({ length: latest }, (_, at) => ({
      ...shape,
      name: `v${at + 1}`,
      served: at + 1 === latest,
      storage: at + 1 === latest,
    }));
    return definition;
  }

  write(app: Deployment) {
    return (code: Code) => {
      const { stages } = code.cluster;
      if (this.twoStacks) void code.later;
      for (const { id, chart, name, place, namespace, items } of this.holders) {
        const objects = items.map((item) => this.objectOf(item));
        const props = { name, namespace, timeoutSeconds: 30, stage: place === "later" ? undefined : stages[place] };
        const stack = place === "later" ? code.later : code.stack;
        if (chart) code.chart(id, writeChart(app, id, objects), props, stack);
        else code.manifest(id, objects, props, stack);
      }
      const finalizes = [{ apiGroup: OPERATOR_GROUP, kind: "Widget", finalizers: [`${OPERATOR_GROUP}/`] }];
      const widget = object(`${OPERATOR_GROUP}/v1`, "Widget", "default/own");
      if (this.hasOperator)
        code.chart("operator", charts.controller, { controller: { finalizes }, timeoutSeconds: 30 });
      code.manifest("widgets", this.hasOperator ? [widget] : [], { stage: stages.config, timeoutSeconds: 30 });
    };
  }

  /** Makes one random edit, and says which. `exists` tells which items are in the cluster. */
  edit(exists: (item: string) => boolean): string {
    for (;;) {
      const [name, edit] = this.pick(Object.entries(this.edits(exists)));
      const holder = this.holders.length > 0 ? this.pick(this.holders) : undefined;
      if (!holder && name !== "add") continue;
      const before = JSON.stringify(this);
      const { id } = holder ?? {};
      edit(holder!);
      if (JSON.stringify(this) !== before) return `${name} ${id ?? ""}`;
    }
  }

  private edits(exists: (item: string) => boolean): Record<string, (holder: Holder) => unknown> {
    const settled = ({ items }: Holder) => items.every(exists);
    const take = (holder: Holder) => holder.items.splice(Math.floor(this.random() * holder.items.length), 1);
    const other = (holder: Holder) => this.pick([...this.holders.filter((one) => one !== holder), holder]);
    const moveItem = (holder: Holder) => {
      const to = other(holder);
      if (to !== holder && settled(holder)) to.items.push(...take(holder));
    };
    return {
      rename: (holder) => (holder.id = this.newName()),
      "move an object": moveItem,
      "move another object": moveItem,
      "move a construct": (holder) => (holder.place = this.newPlace()),
      split: (holder) => settled(holder) && holder.items.length > 1 && this.add(take(holder), this.random() < 0.4),
      merge: (holder) => {
        const to = other(holder);
        if (to === holder || !settled(holder)) return;
        to.items.push(...holder.items);
        this.holders = this.holders.filter((one) => one !== holder);
      },
      "turn between chart and manifest": (holder) =>
        settled(holder) && Object.assign(holder, { chart: !holder.chart, id: this.newName(), name: undefined }),
      "change the namespace": (holder) => (holder.namespace = holder.namespace === "default" ? "ops" : "default"),
      "remove an object": (holder) => this.remove(holder.items.slice(0, 1)),
      "remove a construct": (holder) => {
        this.remove(holder.items);
        this.holders = this.holders.filter((one) => one !== holder);
      },
      add: () => {
        const absent = FAMILIES.filter((family) => family.every((item) => !this.items.includes(item)));
        if (absent.length > 0) this.add([...this.pick(absent)]);
      },
      "change a CRD's version": () => {
        const together = ({ chart, items }: Holder) => !chart && items.includes("crd-a") && items.includes("thing-a");
        if (this.holders.some(together) && exists("thing-a")) this.version++;
      },
      "add or remove the operator": () => (this.hasOperator = !this.hasOperator),
    };
  }

  private add(items: string[], chart = false): void {
    const name = this.random() < 0.5 ? `fixed-${this.newName()}` : undefined;
    this.holders.push({ id: this.newName(), chart, name, place: this.newPlace(), namespace: "default", items });
  }

  /** With the rest of each family that it heads. */
  private remove(items: string[]): void {
    const all = items.flatMap((item) => FAMILIES.find(([head]) => head === item) ?? item);
    for (const holder of this.holders) holder.items = holder.items.filter((item) => !all.includes(item));
  }

  private newName(): string {
    return `h${this.names++}`;
  }

  private newPlace(): Holder["place"] {
    return this.pick([
      "controllers",
      "config",
      "workloads",
      ...(this.twoStacks ? ["later", "later"] : []),
    ] as Holder["place"][]);
  }

  private pick<T>(items: T[]): T {
    return items[Math.floor(this.random() * items.length)];
  }
}
