import { walk, type Walked } from "./walker/walk";

// WALK_SEEDS=3,4 repeats some. With SANDBOX_LIBRARY=eaca420 it shows what the walk catches.
const seeds = process.env.WALK_SEEDS?.split(",").map(Number) ?? Array.from({ length: 12 }, (_, index) => index + 1);
const walks: Walked[] = [];

jest.setTimeout(60 * 60_000);

test.each(seeds)("seed %i loses nothing, and recovers from each fault with the same command", async (seed) => {
  const walked = await walk(seed, { edits: 12, faults: Number(process.env.WALK_FAULTS ?? 0.9) });
  walks.push(walked);
  process.stderr.write(
    `Seed ${seed}: ${walked.deploys} deploys, ${walked.recovered} recovered, ${walked.cured} cured, ${walked.problem ? "FAILED" : "clean"}\n`,
  );
  expect(walked.problem && [...walked.steps, walked.problem].join("\n")).toBeUndefined();
});

afterAll(() => {
  const sum = (field: "deploys" | "recovered" | "cured") => walks.reduce((all, one) => all + one[field], 0);
  process.stderr.write(
    `${sum("deploys")} deploys; ${sum("recovered")} were cut off and recovered, ${sum("cured")} needed the cure.\n`,
  );
});
