import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  type App,
  Aspects,
  Fn,
  type IResolveContext,
  Lazy,
  TerraformLocal,
  type TerraformResource,
  TerraformStack,
  Testing,
} from "cdktf";
import { build } from "../../examples/eks-full";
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
  /** Synthesizes, and says how often each element was rendered. */
  function passes({ app, stack }: { app: App; stack: TerraformStack }) {
    const render = jest.spyOn(new TerraformLocal(stack, "spy", 1), "toTerraform");
    app.synth();
    return render.mock.calls.length;
  }

  test("is spared a lone stack without Aspects, whose JSON is the same", () => {
    const [quick, usual] = [setUp(), setUp()];
    Aspects.of(usual.stack).add({ visit() {} });
    expect([passes(quick), passes(usual)]).toEqual([1, 2]);
    expect(quick.written()).toEqual(usual.written());
  });

  test("is spared the full EKS example", () => {
    const app = Testing.app();
    build(app);
    expect(passes({ app, stack: app.node.children.find(TerraformStack.isStack)! })).toBe(1);
  });

  test.each<[string, (stack: TerraformStack) => unknown]>([
    ["a second stack", (stack) => new TerraformStack(stack.node.root, "other")],
    ["an Aspect below the stack", (stack) => Aspects.of(stack.node.findChild("cluster")).add({ visit() {} })],
    ["a wrapper of prepareStack", (stack) => (stack.prepareStack = stack.prepareStack.bind(stack))],
    ["a wrapper of the validations", (stack) => (stack.runAllValidations = stack.runAllValidations.bind(stack))],
    ["a wrapper of synthesize", ({ synthesizer: own }) => (own.synthesize = own.synthesize.bind(own))],
    [
      "another synthesizer",
      (stack) => (stack.synthesizer = { synthesize: stack.synthesizer.synthesize.bind(stack.synthesizer) }),
    ],
  ])("runs with %s", (_, add) => {
    const given = setUp();
    add(given.stack);
    expect(passes(given)).toBe(2);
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

  test("runs for a user's token, however deep, which sees both passes and no other", () => {
    const { app, stack, written } = setUp();
    const seen: boolean[] = [];
    const reader = new TerraformLocal(stack, "a", Fn.upper(Lazy.stringValue({ produce: () => `seen-${seen[0]}` })));
    new TerraformLocal(stack, "b", {
      creationStack: [],
      resolve: ({ preparing }: IResolveContext) => seen.push(preparing),
    });
    app.synth();
    expect(seen).toEqual([true, false]);
    expect(written().locals[reader.friendlyUniqueId]).toContain("seen-true");
  });

  test("runs for a token that adds a member", () => {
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
