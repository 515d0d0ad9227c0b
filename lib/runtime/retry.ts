import { setTimeout as sleep } from "node:timers/promises";

const ATTEMPTS = 4;

/** Repeats a call a few times. `pauseAfter` gives the milliseconds to wait, or undefined for an error that is final. */
export async function retry<T>(
  call: () => Promise<T>,
  pauseAfter: (error: unknown, attempt: number) => number | undefined,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      const pause = attempt < ATTEMPTS ? pauseAfter(error, attempt) : undefined;
      if (pause === undefined) throw error;
      await sleep(pause);
    }
  }
}
