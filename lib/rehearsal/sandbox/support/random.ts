import { createHash } from "node:crypto";

/** A repeatable stream of numbers in [0, 1). */
export function seededRandom(seed: number | string): () => number {
  let count = 0;
  return () => createHash("sha256").update(`${seed}/${count++}`).digest().readUInt32BE() / 2 ** 32;
}
