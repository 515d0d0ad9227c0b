import { ApiError, hasStatus, isTransient } from "../errors";
import { retry } from "../retry";

const CONCURRENCY = 16;

/** Rides out a passing fault. One look makes many calls, and on a flaky API it would seldom get through them all. */
export function insist<T>(call: () => Promise<T>): Promise<T> {
  return retry(call, (error, attempt) => {
    if (!isTransient(error) || hasStatus(error, 403)) return undefined;
    return Math.max(error instanceof ApiError ? Math.min(error.retryAfterSeconds, 10) * 1000 : 0, 50 * attempt);
  });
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
