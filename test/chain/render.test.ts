import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Aspects, TerraformStack, Testing } from "cdktf";
import { ClusterConnection, ExistingCluster, SecretValue } from "../../lib";

function setUp() {
  const app = Testing.app();
  const stack = new TerraformStack(app, "stack");
  const render = jest.spyOn(stack, "toTerraform");
  const token = SecretValue.fromEnvironment("TOKEN");
  new ExistingCluster(stack, "cluster", {
    connection: ClusterConnection.fromToken({ host: "https://a.invalid", token }),
  });
  const written = () => JSON.parse(readFileSync(join(app.outdir, "stacks/stack/cdk.tf.json"), "utf8"));
  return { app, stack, render, written };
}

test("a synth renders a stack once, after the user's Aspects", () => {
  const { app, stack, render, written } = setUp();
  Aspects.of(stack).add({ visit: () => stack.addOverride("locals.late", 1) });
  app.synth();
  expect(written().locals.late).toBe(1);
  expect(render).toHaveBeenCalledTimes(1);
});

test("what a failed synth rendered is not used again", () => {
  const { app, stack } = setUp();
  stack.node.addValidation({ validate: () => ["refused"] });
  expect(() => app.synth()).toThrow("refused");
  stack.addOverride("locals.late", 1);
  expect(stack.toTerraform().locals.late).toBe(1);
});
