import { ApiError, Failure, hasStatus, isTransient } from "../errors";
import { excerpt, log } from "../output";
import { inParallel, insist } from "./calls";
import { controllerOf, describe, Item, nameOf, pathOfItem, summarize } from "./item";
import { Preview } from "./preview";
import type { Session } from "./session";
import { skipWith } from "./skip";

/** Each return of a Service may cost a new load balancer, so the drain soon gives up the fight. */
const MAX_RETURNS = 3;
const MAX_REFUSALS = 3;

export interface Target extends Item {
  /** `orphan` deletes the object and leaves what it owns. */
  readonly action: "wait" | "delete" | "orphan" | "suspend";
  readonly patch?: object;
  /** What Kubernetes or a controller deletes together with it. */
  readonly along?: Item[];
}

/** Carries out what the gate has permitted. No other code deletes a user's object. */
export class Remover {
  /** How many objects it has deleted or suspended. */
  changes = 0;
  private readonly successes = new Map<string, number>();
  private readonly errors = new Map<string, { message: string; refusals: number }>();

  /** `actor` is such as "the drain". `beforeChanges` may throw to refuse them. */
  constructor(
    private readonly session: Session,
    private readonly actor: string,
    private readonly beforeChanges?: (wanted: string) => Promise<void>,
  ) {}

  /** Acts on what `look` finds, until it finds nothing. */
  async remove(step: string, look: () => Promise<Target[]>): Promise<void> {
    if (this.session.preview) return this.pretend(this.session.preview, step, look);
    const remedy = [
      "The controllers are still running. The log of the one that a finalizer names says why it has not let go.",
      `Fix that and run the same command again, which resumes here. To leave these behind, set ${skipWith(this.session.cluster)}.`,
    ].join("\n");
    await this.session.untilGone(`${step} to go`, remedy, async () => {
      let targets = await look();
      const due = targets.filter(isDue);
      if (due.length > 0) {
        await this.beforeChanges?.(summarize(due));
        await this.act(due);
        targets = await look();
      }
      const noted = targets.map((target) => ({ ...target, note: this.errors.get(target.uid)?.message ?? target.note }));
      this.failIfRefused(noted);
      return noted;
    });
  }

  private async pretend(preview: Preview, step: string, look: () => Promise<Target[]>): Promise<void> {
    for (let due = (await look()).filter(isDue); due.length > 0; due = (await look()).filter(isDue)) {
      this.changes += due.length;
      for (const target of due) {
        preview.record(target.action === "suspend" ? "suspend" : "delete", target, `${this.actor} removes ${step}`);
        for (const item of target.along ?? []) preview.record("delete", item, `it goes with ${nameOf(target)}`);
      }
    }
  }

  /** Asks for the changes once, and waits for nothing. */
  async act(due: Target[]): Promise<void> {
    const suspensions = due.filter(({ action }) => action === "suspend");
    // What is to be suspended could still bring the others back, so they wait for the next look.
    const batch = suspensions.length > 0 ? suspensions : due;
    this.failIfRecreated(batch);
    const fresh = batch.filter(({ uid }) => !this.errors.has(uid));
    if (fresh.length > 0) log(`${suspensions.length > 0 ? "Suspending" : "Deleting"} ${summarize(fresh)}`);
    await inParallel(batch, async (target) => {
      if (this.session.waiter.remainingMs <= 0) return;
      try {
        await insist(() => this.change(target));
        this.errors.delete(target.uid);
        this.successes.set(attemptOf(target), (this.successes.get(attemptOf(target)) ?? 0) + 1);
        this.changes++;
      } catch (error) {
        if (!(error instanceof ApiError || isTransient(error))) throw error;
        const refusals = hasStatus(error, 400, 403, 405, 422) ? (this.errors.get(target.uid)?.refusals ?? 0) + 1 : 0;
        this.errors.set(target.uid, { message: excerpt(error.message), refusals });
      }
    });
  }

  private change(target: Target): Promise<unknown> {
    const { client } = this.session;
    const { action, uid, patch } = target;
    if (action !== "suspend") {
      return client.delete(pathOfItem(target), {
        uid,
        propagationPolicy: action === "orphan" ? "Orphan" : "Background",
      });
    }
    // A UID cannot be changed, so naming it makes the patch fail on a later object of the same name.
    const metadata = { ...(patch as { metadata?: object }).metadata, uid };
    return client.patch(pathOfItem(target), { ...patch, metadata });
  }

  private failIfRecreated(batch: Target[]): void {
    const back = batch.filter((target) => (this.successes.get(attemptOf(target)) ?? 0) > MAX_RETURNS);
    if (back.length === 0) return;
    const lines = back.map((target) => {
      const owner = controllerOf(target);
      const undone = target.action === "suspend" ? " does not stay suspended" : "";
      return `- ${nameOf(target)}${undone}${owner ? `, owned by ${owner.kind} ${owner.name} (${owner.apiVersion})` : ""}`;
    });
    throw new Failure(
      `Something keeps bringing back what ${this.actor} removes:\n${lines.join("\n")}`,
      "Stop or delete what recreates them, and destroy again. For the future, give that kind a drain rule in the gitops step, or list the namespace in drain.excludeNamespaces.",
    );
  }

  /** Waiting cannot fix a denial, so there is no point in sitting out the timeout. */
  private failIfRefused(targets: Target[]): void {
    const refused = ({ uid }: Target): boolean => (this.errors.get(uid)?.refusals ?? 0) >= MAX_REFUSALS;
    if (targets.length === 0 || !targets.every(refused)) return;
    throw new Failure(
      `The API server refuses to let ${this.actor} remove:\n${targets.map((target) => `- ${describe(target)}`).join("\n")}`,
      "Grant the permission, or lift the policy that protects them, and run the same command again.",
    );
  }
}

function isDue({ action, deleting }: Target): boolean {
  return action !== "wait" && !deleting;
}

function attemptOf(target: Target): string {
  return `${target.action === "suspend"} ${pathOfItem(target)}`;
}
