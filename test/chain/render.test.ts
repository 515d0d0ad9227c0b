import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  Aspects,
  type IResolveContext,
  Lazy,
  TerraformLocal,
  type TerraformResource,
  TerraformStack,
  Testing,
} from "cdktf";
import { ClusterConnection, ExistingCluster, SecretValue } from "../../lib";
import { dependsOn, thing } from "./support";

function setUp(Stack = TerraformStack) {
  const app = Testing.app();
  const stack = new Stack(app, "stack");
  const render = jest.spyOn(stack, "toTerraform");
  const token = SecretValue.fromEnvironment("TOKEN");
  const cluster = new ExistingCluster(stack, "cluster", {
    connection: ClusterConnection.fromToken({ host: "https://a.invalid", token }),
  });
  const written = () => JSON.parse(readFileSync(join(app.outdir, "stacks/stack/cdk.tf.json"), "utf8"));
  return { app, stack, cluster, render, written };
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

describe("CDKTF's preparing pass", () => {
  /** A local that records whether each of its resolutions was a preparing one. */
  function spy(stack: TerraformStack) {
    const passes: boolean[] = [];
    new TerraformLocal(stack, "spy", Lazy.anyValue({ produce: ({ preparing }) => passes.push(preparing) }));
    return passes;
  }

  test("is spared a lone stack without Aspects, whose JSON is the same", () => {
    const [quick, usual] = [setUp(), setUp()];
    Aspects.of(usual.stack).add({ visit() {} });
    quick.app.synth();
    usual.app.synth();
    expect(quick.written()).toEqual(usual.written());

    const { app, stack } = setUp();
    const passes = spy(stack);
    app.synth();
    expect(passes).toEqual([false]);
  });

  test.each<[string, (stack: TerraformStack) => unknown]>([
    ["a second stack", (stack) => new TerraformStack(stack.node.root, "other")],
    ["an Aspect below the stack", (stack) => Aspects.of(stack.node.findChild("cluster")).add({ visit() {} })],
    ["a wrapper of prepareStack", (stack) => (stack.prepareStack = stack.prepareStack.bind(stack))],
  ])("runs with %s", (_, add) => {
    const { app, stack } = setUp();
    const passes = spy(stack);
    add(stack);
    app.synth();
    expect(passes).toEqual([true, false]);
  });

  test("runs as a subclass has written it", () => {
    class Own extends TerraformStack {
      override prepareStack() {
        super.prepareStack();
        this.addOverride("locals.late", 1);
      }
    }
    const { app, written } = setUp(Own);
    app.synth();
    expect(written().locals.late).toBe(1);
  });

  test("runs for a token that cannot do without it", () => {
    const { app, stack, written } = setUp();
    let prepared = false;
    const produce = ({ preparing }: IResolveContext) => {
      if (!(prepared ||= preparing)) throw new Error("Not prepared");
      return "ready";
    };
    const local = new TerraformLocal(stack, "late", Lazy.anyValue({ produce }));
    app.synth();
    expect(written().locals[local.friendlyUniqueId]).toBe("ready");
  });

  test("is not missed by a token that adds a member", () => {
    const { app, stack, cluster, written } = setUp();
    let member: TerraformResource | undefined;
    const produce = () => {
      if (!member) cluster.stages.workloads.add((member = thing(stack, "late")));
    };
    new TerraformLocal(stack, "adds", Lazy.anyValue({ produce }));
    app.synth();
    expect(dependsOn(written(), member)).toContainEqual(expect.stringMatching(/^null_resource\./));
  });
});
