import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";

export interface Sample {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly megabytes: number;
}

export interface MeasureOptions {
  readonly cwd: string;
  /** The whole environment. */
  readonly env?: Record<string, string>;
  /** The process must fail, and say this. */
  readonly refusal?: RegExp;
}

/** Runs Node.js once, and times it from the spawn to the exit. */
export async function measure(args: string[], { cwd, env = {}, refusal }: MeasureOptions): Promise<Sample> {
  const start = performance.now();
  const child = spawn(process.execPath, ["--require", join(__dirname, "usage.cjs"), ...args], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    timeout: 300_000,
  });
  const streams = Promise.all(child.stdio.slice(1).map((stream) => text(stream as Readable)));
  const [code, signal] = await once(child, "exit");
  const seconds = (performance.now() - start) / 1000;
  const [stdout, stderr, usage] = await streams;
  if (refusal ? code !== 1 || !refusal.test(stderr) : code !== 0) {
    const wanted = refusal ? `a refusal that matches ${refusal}` : "success";
    throw new Error(`node ${args.join(" ")}: expected ${wanted}, got ${code ?? signal}.\n${stdout}${stderr}`);
  }
  return { seconds, ...JSON.parse(usage) };
}

/** Times work that other processes do, so it knows neither CPU time nor memory. */
export async function timed(work: () => Promise<unknown>): Promise<Sample> {
  const start = performance.now();
  await work();
  return { seconds: (performance.now() - start) / 1000, cpuSeconds: 0, megabytes: 0 };
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The medians of each contender. They take turns, in alternating order, so that a slow moment hits all alike. */
export async function sideBySide(runs: number, contenders: (() => Promise<Sample>)[]): Promise<Sample[]> {
  const entries = contenders.map((run) => ({ run, samples: [] as Sample[] }));
  for (let round = 0; round < runs; round++) {
    for (const { run, samples } of round % 2 ? entries.toReversed() : entries) samples.push(await run());
  }
  return entries.map(({ samples }) => {
    const of = (key: keyof Sample) => median(samples.map((sample) => sample[key]));
    return { seconds: of("seconds"), cpuSeconds: of("cpuSeconds"), megabytes: of("megabytes") };
  });
}
