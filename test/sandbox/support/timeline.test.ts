import { Timeline } from "../../../lib/rehearsal/sandbox/support/timeline";

const timeline = new Timeline();
for (const name of ['created a.b["x"]', "node ready one", "pod ready dns", "node ready two"]) timeline.record(name);

test("a pattern matches whole names, and only * is special", () => {
  expect(timeline.all("node ready *")).toHaveLength(2);
  expect(["node ready", 'created a.b["x"]', 'created ..b["x"]'].map((p) => timeline.has(p))).toEqual([
    false,
    true,
    false,
  ]);
});

test("an order holds only if it does for every match", () => {
  timeline.assertBefore("created *", "node ready one", /^pod/);
  expect(() => timeline.assertBefore("node ready *", "pod *")).toThrow('"node ready two" before "pod ready dns"');
  expect(() => timeline.assertBefore("pod *", "node ready *")).toThrow('"pod ready dns" before "node ready one"');
});

test("an event that never happened is in no order", () => {
  expect(() => timeline.assertBefore("destroyed *", "pod *")).toThrow("No event matches destroyed *");
  expect(() => timeline.assertBefore("pod *", "destroyed *")).toThrow("No event matches destroyed *");
});
