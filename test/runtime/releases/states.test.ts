import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { ACTIONS, Facts, stateOf } from "../../../lib/runtime/releases/states";

const IN_ORDER: Facts = {
  ...{ status: "deployed", everDeployed: true, upToDate: true },
  ...{ owner: "stack", wantedBy: "stack", address: "same" },
  ...{ reinstalls: false, kept: false, lost: false },
};
const REMOVED = { wantedBy: "nobody", address: "old" } as const;

const CASES: [string, Partial<Facts>, string][] = [
  ["as the code says", {}, "current"],
  ["lost from Terraform's state", { address: "none" }, "current"],
  ["uninstalled by hand", { status: undefined }, "missing"],
  ["rolled back by hand, or reverted after a kill", { upToDate: false }, "outdated"],
  ["after an upgrade that failed", { status: "failed" }, "failed"],
  ["killed in an upgrade", { status: "pending-upgrade" }, "pending"],
  ["killed in a rollback", { status: "pending-rollback" }, "pending"],
  ["killed in an uninstall, and back in the code", { status: "uninstalling" }, "pending"],
  ["killed in its first install", { status: "pending-install", everDeployed: false, address: "none" }, "unfinished"],
  ["whose construct was renamed", { address: "old" }, "moving"],
  ["that another stack of the app now has", { wantedBy: "app", address: "old" }, "moving"],
  ["adopted, and removed from the code", { ...REMOVED, kept: true }, "moving"],
  ["renamed to a construct that installs anew", { address: "old", reinstalls: true }, "current"],
  ["removed from the code", REMOVED, "leaving"],
  ["removed, where the state cannot be read", { ...REMOVED, address: "unknown" }, "leaving"],
  ["removed, and forgotten by the provider", { ...REMOVED, address: "none", lost: true }, "leaving"],
  ["removed before it was ever deployed", { ...REMOVED, address: "none", everDeployed: false }, "leaving"],
  ["removed after `state rm`", { ...REMOVED, address: "none" }, "untracked"],
  ["left installed", { ...REMOVED, address: "none", kept: true }, "elsewhere"],
  ["taken over by another stack of the app", { ...REMOVED, address: "none", owner: "app" }, "elsewhere"],
  ["of another deployment", { owner: "other" }, "foreign"],
];

test.each(CASES)("a release %s", (_, facts, state) => {
  expect(stateOf({ ...IN_ORDER, ...facts })).toBe(state);
});

test("each state has a case here, and a row in the manual", () => {
  const states = Object.keys(ACTIONS).sort();
  expect([...new Set(CASES.map(([, , state]) => state))].sort()).toEqual(states);
  const page = readFileSync(join(__dirname, "../../../docs/architecture.md"), "utf8");
  expect(states.filter((state) => !page.includes(`\n| \`${state}\``))).toEqual([]);
});

const anyFacts = fc.record<Facts>({
  status: fc.constantFrom(undefined, "deployed", "failed", "pending-install", "pending-upgrade", "uninstalling"),
  owner: fc.constantFrom("stack", "app", "other"),
  wantedBy: fc.constantFrom("stack", "app", "nobody"),
  address: fc.constantFrom("same", "old", "none", "unknown"),
  ...{ everDeployed: fc.boolean(), upToDate: fc.boolean() },
  ...{ reinstalls: fc.boolean(), kept: fc.boolean(), lost: fc.boolean() },
});

function always(check: (facts: Facts, actions: (typeof ACTIONS)["current"]) => void) {
  fc.assert(
    fc.property(anyFacts, (facts) => check(facts, ACTIONS[stateOf(facts)])),
    { seed: 25, numRuns: 5000 },
  );
}

test("only a release of the stack's own, which nobody wants or keeps, is let go or removed", () => {
  always(({ owner, wantedBy, kept }, { leave, finish }) => {
    if (leave === "let go" || finish === "remove") expect([owner, wantedBy, kept]).toEqual(["stack", "nobody", false]);
  });
});

test("somebody else's release is never touched", () => {
  always(({ owner, status }, actions) => {
    if (owner === "other" && status) expect(actions).toEqual({});
  });
});

test("a declared release that is not as the code says shows in the plan", () => {
  always(({ owner, wantedBy, status, upToDate }, { look }) => {
    if (owner !== "other" && wantedBy === "stack" && (status !== "deployed" || !upToDate)) expect(look).toBeDefined();
  });
});

test("Helm's records are removed for a new start only if the release has never run", () => {
  always(({ everDeployed }, { prepare }) => {
    if (prepare === "restart") expect(everDeployed).toBe(false);
  });
});
