import { readInput } from "../../lib/runtime/input";

const read = (scope: object) => {
  process.env.KUBE_LIFECYCLE_INPUT = JSON.stringify({ version: 1, drain: { scope } });
  return readInput() as any;
};
afterEach(() => delete process.env.KUBE_LIFECYCLE_INPUT);

test("a null field is absent, but a null label would widen the drain and is refused", () => {
  expect(read({ namespaces: ["shop"], labels: null }).drain.scope).toEqual({ namespaces: ["shop"] });
  expect(() => read({ labels: { team: null, tier: "web" } })).toThrow(/drain.labels.team is null/);
});
