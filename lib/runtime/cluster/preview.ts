import { Outcome } from "../../protocol/release-input";
import { Item, kindOf } from "./item";

/** Stands in for the cluster's changes while the teardown's own code runs. */
export class Preview {
  stack: string = "";
  /** UIDs. */
  readonly gone = new Set<string>();
  private readonly byObject = new Map<string, Outcome>();

  get outcomes(): Outcome[] {
    return [...this.byObject.values()];
  }

  /** What has been recorded for an object so far. */
  actionOn(uid: string): Outcome["action"] | undefined {
    return this.byObject.get(uid)?.action;
  }

  isSuspended({ uid }: Item): boolean {
    return this.actionOn(uid) === "suspend";
  }

  /** For what would stop the destroy, and is no one object. */
  block(reason: string): void {
    this.byObject.set(reason, { action: "block", stack: this.stack, reason });
  }

  /** The last word on an object counts, except that a suspended one stays suspended. */
  record(action: Outcome["action"], item: Item, reason: string): void {
    if (action === "delete") this.gone.add(item.uid);
    const { namespace, name, uid } = item;
    const kept = action === "leave" && this.isSuspended(item) ? "suspend" : action;
    const outcome = { action: kept, stack: this.stack, kind: kindOf(item), namespace, name, reason };
    this.byObject.set(action === "block" ? `${uid} blocks` : uid, outcome);
  }
}
