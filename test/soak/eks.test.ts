import { isClean, PASSED, report, verdict } from "./support/report";
import { logTo, type Outcome, soak, type Variant } from "./support/run";

// docs/soak.md has the method and the variables.

const HOURS = 3_600_000;
const seeds = parseSeeds(process.env.SOAK_SEEDS || "1-20");
const outcomes: Outcome[] = [];
const lanes = Array.from({ length: Number(process.env.SOAK_AT_ONCE || 5) }, () => Promise.resolve());
const queue: (() => Promise<unknown>)[] = [];

function parseSeeds(text: string): number[] {
  if (!/^\d+(-\d+)?(,\d+(-\d+)?)*$/.test(text)) throw new Error(`SOAK_SEEDS is "${text}". Write it like 1-5,9.`);
  return text.split(",").flatMap((part) => {
    const [first, last = first] = part.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

/** Seeds mostly wait, so several run side by side, whichever test is waiting for its own. */
function enqueue(seed: number, variant: Variant): Promise<Outcome> {
  const outcome = new Promise<Outcome>((resolve, reject) =>
    queue.push(() => soak(seed, variant).then(resolve, reject)),
  );
  const record = (done: Outcome) => {
    outcomes.push(done);
    logTo(`${variant}-${seed}.json`)(JSON.stringify(done, undefined, 2));
  };
  outcome.then(record, () => {});
  return outcome;
}

async function drain(): Promise<void> {
  while (queue.length > 0) await queue.shift()!();
}

function start(variant: Variant): Promise<Outcome>[] {
  const started = seeds.map((seed) => enqueue(seed, variant));
  lanes.forEach((lane, index) => (lanes[index] = lane.then(drain)));
  return started;
}

afterAll(async () => {
  await Promise.all(lanes);
  process.stdout.write(`\n${report(outcomes)}`);
}, HOURS);

describe("with the library", () => {
  let runs: Promise<Outcome>[];
  beforeAll(() => void (runs = start("library")));

  test.each(seeds)(
    "seed %i ends with no orphan and no manual step",
    async (seed) => expect(verdict(await runs[seeds.indexOf(seed)])).toEqual(PASSED),
    HOURS,
  );
});

test(
  "the control, with only Terraform's implicit order, does not survive the same seeds",
  async () => expect((await Promise.all(start("control"))).every(isClean)).toBe(false),
  3 * HOURS,
);
