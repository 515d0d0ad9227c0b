import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, hasStatus, isTransient } from "../errors";

const CONCURRENCY = 16;
const ATTEMPTS = 4;

/** Rides out a passing fault. One look makes many calls, and on a flaky API it would seldom get through them all. */
export async function insist<T>(call: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (attempt === ATTEMPTS || !isTransient(error) || hasStatus(error, 403)) throw error;
      const asked = error instanceof ApiError ? Math.min(error.retryAfterSeconds, 10) * 1000 : 0;
      await sleep(Math.max(asked, 50 * attempt));
    }
  }
}

/** Works on a few items at a time. After an error it starts no more, and throws once those in hand have ended. */
export async function inParallel<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const errors: unknown[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < items.length && errors.length === 0) await work(items[next++]).catch((error) => errors.push(error));
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, worker));
  if (errors.length > 0) throw errors[0];
}
