import { walk } from "../soak/walker/walk";

// A few steps of the walk in `npm run soak`.
test("random edits and faults lose nothing", async () => {
  const { problem, steps, deploys } = await walk(2, { edits: 4, faults: 0.5 });
  expect(problem && [...steps, problem].join("\n")).toBeUndefined();
  expect(deploys).toBeGreaterThan(4);
});
