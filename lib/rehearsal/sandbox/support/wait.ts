import { setTimeout as sleep } from "node:timers/promises";

/** Generous, because a busy machine must not fail a test. */
const DEFAULT_TIMEOUT_MS = 300_000;

type Falsy = false | undefined | null | 0 | "";

/** Polls until the condition gives something truthy, and returns that. An error from it ends the wait. */
export async function waitFor<T>(
  what: string,
  condition: () => T | Falsy | Promise<T | Falsy>,
  timeoutMs = DEFAULT_TIMEOUT_MS,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 20; ; pause = Math.min(pause * 1.5, 250)) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what} after ${timeoutMs / 1000} s.`);
    await sleep(pause);
  }
}

export interface Gate {
  readonly isOpen: boolean;
  readonly opened: Promise<void>;
  open(): void;
}

/** A one-way switch that a test opens to let a stand-in go on. */
export function gate(): Gate {
  let resolve: () => void;
  const result = {
    isOpen: false,
    opened: new Promise<void>((done) => (resolve = done)),
    open: () => {
      result.isOpen = true;
      resolve();
    },
  };
  return result;
}
