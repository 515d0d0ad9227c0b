import { PASSED, verdict } from "../soak/support/report";
import { soak } from "../soak/support/run";

// Two of the seeds of `npm run soak`. Which request meets a 5xx depends on timing, and the providers do not retry one,
// so these two aim none at a provider. 9 runs straight through, and 14 is interrupted during the destroy.
test.concurrent.each([9, 14])("seed %i ends with no orphan and no manual step", async (seed) => {
  const outcome = await soak(seed, "library");

  expect(verdict(outcome)).toEqual(PASSED);
  expect(Object.keys(outcome.injected)).toEqual(
    expect.arrayContaining(["program 429", "program drop", "provider 429"]),
  );
});
