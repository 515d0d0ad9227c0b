import { inParallel } from "./calls";
import { groupOf, Item } from "./item";
import { Owners } from "./owners";
import type { Session } from "./session";
import { Claim, isRetained } from "./storage";

/** Enough to find an object in an inventory, which has no UIDs. */
export interface Reference {
  readonly group: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** The claims that must outlive the drain, and every object whose deletion would take one along. */
export class KeptClaims {
  static async of(session: Session, claims: Claim[]): Promise<KeptClaims> {
    // A claim that a pod owns is scratch space, and ends with the pod by design.
    const lasting = claims.filter((claim) => isRetained(claim) || !claim.owners.some(({ kind }) => kind === "Pod"));
    const owners = new Owners(session);
    const items: Item[] = [...lasting];
    await inParallel(lasting, async (claim) => items.push(...(await owners.above(claim))));
    return new KeptClaims(items);
  }

  private readonly uids: Set<string>;
  private readonly references: Set<string>;
  private readonly namespaces: Set<string | undefined>;

  constructor(items: Item[]) {
    this.uids = new Set(items.map(({ uid }) => uid));
    this.namespaces = new Set(items.map(({ namespace }) => namespace).filter(Boolean));
    this.references = new Set(
      items.map(({ resource: { apiVersion, kind }, namespace, name }) =>
        keyOf({ group: groupOf(apiVersion), kind, namespace, name }),
      ),
    );
  }

  get isEmpty(): boolean {
    return this.uids.size === 0;
  }

  /** Deleting an owner of a claim must leave what it owns. */
  actionFor({ uid }: Item): "delete" | "orphan" {
    return this.uids.has(uid) ? "orphan" : "delete";
  }

  includes(reference: Reference): boolean {
    return this.references.has(keyOf(reference));
  }

  hasClaimsIn(namespace: string | undefined): boolean {
    return this.namespaces.has(namespace);
  }
}

function keyOf({ group, kind, namespace, name }: Reference): string {
  return [group, kind, namespace ?? "", name].join("/");
}
