import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Account } from "../account";
import { Issue, now } from "./common";

const LONG_POLL_MS = 20_000;

/** What EKS does in the background for one cluster. The jobs for one object run one after the other. */
export class Work {
  readonly updates = new Map<string, any>();
  private readonly queues = new WeakMap<object, Promise<void>>();
  private readonly cancelled = new WeakSet<object>();
  private ended = false;

  constructor(private readonly account: Account) {}

  start(subject: object, job: () => unknown, onIssue: (issue: Issue) => void): Promise<void> {
    const run = async () => {
      this.cancelled.delete(subject);
      try {
        await job();
      } catch (error: any) {
        if (this.ended || this.cancelled.has(subject)) return;
        if (!(error instanceof Issue)) this.account.timeline.record(`stand-in error ${error.stack}`);
        onIssue(error instanceof Issue ? error : new Issue("InternalFailure", error.message));
      }
    };
    this.queues.set(subject, (this.queues.get(subject) ?? Promise.resolve()).then(run));
    return this.queues.get(subject)!;
  }

  /** Starts a job that the caller follows with DescribeUpdate. */
  update(subject: object, type: string, job: () => unknown): object {
    const update = { id: randomUUID(), type, status: "InProgress", params: [], errors: [], createdAt: now() };
    this.updates.set(update.id, update);
    const succeed = async () => {
      await job();
      update.status = "Successful";
    };
    const fail = ({ code, message }: Issue) =>
      Object.assign(update, { status: "Failed", errors: [{ errorCode: code, errorMessage: message }] });
    this.queues.set(update, this.start(subject, succeed, fail));
    return { update };
  }

  /** Holds an answer back until the object's jobs are done, so that the provider does not sleep past that moment. */
  async settled(subject: object): Promise<void> {
    await Promise.race([this.queues.get(subject), sleep(LONG_POLL_MS, undefined, { ref: false })]);
  }

  /** Waits for `obstacle` to find none, and throws the last one when patience has run out. */
  async until(subject: object, obstacle: () => Issue | undefined | Promise<Issue | undefined>): Promise<void> {
    const start = Date.now();
    for (let issue; (issue = await obstacle()); await sleep(100)) {
      const late = Date.now() - start > this.account.settings.patienceMs;
      if (late || this.ended || this.cancelled.has(subject)) throw issue;
    }
  }

  /** Ends the waiting of the object's present job. */
  cancel(subject: object): void {
    this.cancelled.add(subject);
  }

  end(): void {
    this.ended = true;
  }
}
