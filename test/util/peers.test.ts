import { explainMissing, loadPeer } from "../../lib/util/peers";

const manifest = { name: "cdktf-kube-lifecycle", peerDependencies: { "@cdktf/provider-aws": "^21.0.0" } };
const explain = (module: string, ...installed: string[]) =>
  explainMissing(`Cannot find module '${module}'\nRequire stack:`, manifest, (name) => installed.includes(name));

test("a missing peer is named, with the command that installs it", () => {
  expect(explain("@cdktf/provider-aws/lib/vpc")).toBe(
    'cdktf-kube-lifecycle needs @cdktf/provider-aws, which is not installed. Run: npm install "@cdktf/provider-aws@^21.0.0"',
  );
});

test("so is one that lacks a module", () => {
  expect(explain("@cdktf/provider-aws/lib/vpc", "@cdktf/provider-aws")).toContain(
    "needs @cdktf/provider-aws/lib/vpc, which the installed @cdktf/provider-aws lacks. Run: npm install",
  );
});

test("a cdktn app is sent to the other package", () => {
  expect(explain("@cdktf/provider-aws/lib/vpc", "cdktn")).toContain("use the package cdktn-kube-lifecycle");
});

test.each([
  Object.assign(new Error("Cannot find module 'other'"), { code: "MODULE_NOT_FOUND" }),
  Object.assign(new Error("in other words"), { code: "MODULE_NOT_FOUND" }),
  new Error("Cannot find module '@cdktf/provider-aws/lib/vpc'"),
])("any other error is left as it is: %s", (error) => {
  const load = () =>
    loadPeer(() => {
      throw error;
    });
  expect(load).toThrow(error);
});
