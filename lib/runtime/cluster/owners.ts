import type { Item, Owner } from "./item";
import type { Session } from "./session";

/** Follows owner references, and asks about each owner once. */
export class Owners {
  private readonly known = new Map<string, Promise<Item | undefined>>();

  constructor(private readonly session: Session) {}

  /** Nearest first. With `controllersOnly`, the one line of objects that would recreate the item. */
  async above(item: Item, controllersOnly: boolean = false): Promise<Item[]> {
    const line = [item];
    for (const child of line) {
      for (const reference of child.owners.filter(({ controller }) => controller || !controllersOnly)) {
        const owner = await this.find(reference, child.namespace);
        if (owner && !line.some(({ uid }) => uid === owner.uid)) line.push(owner);
      }
    }
    return line.slice(1);
  }

  private find(reference: Owner, namespace: string | undefined): Promise<Item | undefined> {
    if (!this.known.has(reference.uid)) this.known.set(reference.uid, this.session.owner(reference, namespace));
    return this.known.get(reference.uid)!;
  }
}
