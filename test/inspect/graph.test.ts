import fc from "fast-check";
import { findCycle } from "../../lib/inspect/cycle";
import { describeCycle } from "../../lib/inspect/explain";
import { buildGraph } from "../../lib/inspect/graph";
import { pathBetween, precedence } from "../../lib/inspect/reach";

const stackOf = (config: any) => buildGraph([{ name: "s", path: "s", dependencies: [], config }]).stacks[0];
const needsOf = (config: any, address: string) =>
  stackOf(config)
    .blocks.get(address)!
    .needs.map((edge) => `${edge.kind} ${edge.to.address}`);

describe("edges", () => {
  const context = {
    data: { t: { d: {} } },
    ephemeral: { t: { e: {} } },
    locals: { l: 1 },
    module: { m: { source: "./m" } },
    provider: { t: [{ alias: "other" }] },
  };
  test.each<[object, string[]]>([
    [{ a: "${t.first.id}" }, ["reference t.first"]],
    [{ a: "${resource.t.first.id}" }, ["reference t.first"]],
    [{ a: [{ b: "${data.t.d.id}${ephemeral.t.e.id}" }] }, ["reference data.t.d", "reference ephemeral.t.e"]],
    [{ for_each: "${local.l}", a: "${module.m.out}" }, ["reference local.l", "reference module.m"]],
    [{ depends_on: ["t.first", "${module.m}"] }, ["depends_on t.first", "depends_on module.m"]],
    [{ provider: "t.other" }, ["provider provider.t.other"]],
    [{ provisioner: [{ "local-exec": { command: "${t.first.id}" } }] }, ["reference t.first"]],
    [{ lifecycle: { replace_triggered_by: ["t.first.id"] } }, ["reference t.first"]],
    [{ lifecycle: { precondition: [{ condition: "${t.first.ok}" }] } }, ["reference t.first"]],
    [{ lifecycle: { ignore_changes: ["t.first"] }, "//": { note: "${t.first.id}" } }, []],
    [{ a: "t.first.id $${t.first.id}", b: '${"t.first.id"}', c: "${var.t} ${each.value.t.first}" }, []],
  ])("%j gives %j", (second, expected) => {
    expect(needsOf({ ...context, resource: { t: { first: {}, second } } }, "t.second")).toEqual(expected);
  });

  test("a resource waits for its default provider, and that for what configures it", () => {
    const config = {
      provider: { helm: [{ host: "${t.a.host}" }] },
      resource: { t: { a: {} }, helm_release: { b: {} } },
    };
    expect(needsOf(config, "helm_release.b")).toEqual(["provider provider.helm"]);
    expect(needsOf(config, "provider.helm")).toEqual(["reference t.a"]);
  });

  test("a module waits for its inputs and the providers that it is given", () => {
    const module = { m: { source: "${t.b.id}", input: "${t.a.id}", providers: { t: "t.other" } } };
    const config = { ...context, module, resource: { t: { a: {}, b: {} } } };
    expect(needsOf(config, "module.m")).toEqual(["reference t.a", "provider provider.t.other"]);
  });

  test("the target of an import block waits for its ID and its provider", () => {
    const imports = [{ to: 't.b["key"]', id: "${t.a.id}", provider: "t.other" }];
    const config = { ...context, import: imports, resource: { t: { a: {}, b: {} } } };
    expect(needsOf(config, "t.b")).toEqual(["import t.a", "provider provider.t.other"]);
  });
});

describe("cycles", () => {
  test("are printed in deploy order, with the kind of each edge", () => {
    const named = (path: string, config: object) => ({ "//": { metadata: { path } }, ...config });
    const resource = { t: { a: named("s/A", { x: "${local.l}" }), b: named("s/B", { depends_on: ["t.a"] }) } };
    expect(
      describeCycle(findCycle(stackOf({ resource, locals: { l: "${t.b.id}" } }))!)
        .split("\n")
        .slice(1, -1),
    ).toEqual([
      "     s/A (t)",
      "  -> s/B (t)  [depends_on]",
      "  -> s/local.l  [reference]",
      "  -> s/A (t)  [reference in x]",
    ]);
  });

  test("do not include modules that feed each other, unless one waits for the whole of the other", () => {
    const b = { input: "${module.a.out}" };
    expect(findCycle(stackOf({ module: { a: { input: "${module.b.out}" }, b } }))).toBeUndefined();
    expect(findCycle(stackOf({ module: { a: { depends_on: ["module.b"] }, b } }))).toHaveLength(2);
  });

  test("between stacks are refused", () => {
    const source = (name: string, other: string) => ({ name, path: name, dependencies: [other], config: {} });
    expect(() => buildGraph([source("a", "b"), source("b", "a")])).toThrow("stacks a, b form a cycle");
  });
});

test("a chain of 20,000 resources overflows no call stack", () => {
  const chain = Array.from({ length: 20_000 }, (_, n) => [`r${n}`, { depends_on: [`t.r${n + 1}`] }]);
  const stack = stackOf({ resource: { t: Object.fromEntries(chain) } });
  const [first, last] = [stack.blocks.get("t.r19999")!, stack.blocks.get("t.r0")!];
  expect(findCycle(stack)).toBeUndefined();
  expect(precedence(stack.blocks.values(), [first])(first, last)).toBe(true);
  expect(pathBetween(first, last)).toHaveLength(19_999);
});

test("on any graph, order, paths and cycles agree with the transitive closure", () => {
  const SIZE = 8;
  const node = fc.nat(SIZE - 1);
  const edge = fc.record({
    from: node,
    to: node,
    by: fc.constantFrom("value", "depends_on", "local", "provider", "text"),
  });
  const property = fc.property(fc.array(edge, { maxLength: 14 }), (edges) => {
    const range = [...Array(SIZE).keys()];
    const resources: any[] = range.map(() => ({ depends_on: [], values: [] }));
    const providers = range.map((n) => ({ alias: `p${n}`, values: [] as string[] }));
    const locals = Object.fromEntries(range.map((n) => [`l${n}`, `\${t.r${n}.id}`]));
    const closure = range.map(() => range.map(() => false));
    for (const { from, to, by } of edges) {
      resources[from].provider = `t.p${from}`;
      if (by === "depends_on") resources[from].depends_on.push(`t.r${to}`);
      else if (by === "provider") providers[from].values.push(`\${t.r${to}.id}`);
      else if (by === "text") resources[from].values.push(`$\${t.r${to}.id} \${"t.r${to}.id"}`);
      else resources[from].values.push(by === "local" ? `\${local.l${to}}` : `\${t.r${to}.id}`);
      closure[to][from] ||= by !== "text";
    }
    for (const k of range)
      for (const i of range) for (const j of range) closure[i][j] ||= closure[i][k] && closure[k][j];

    const resource = { t: Object.fromEntries(resources.map((config, n) => [`r${n}`, config])) };
    const stack = stackOf({ resource, locals, provider: { t: providers } });
    const blocks = range.map((n) => stack.blocks.get(`t.r${n}`)!);
    const precedes = precedence(blocks, blocks);
    expect(blocks.map((a) => blocks.map((b) => precedes(a, b)))).toEqual(closure);
    expect(blocks.map((a) => blocks.map((b) => pathBetween(a, b) !== undefined))).toEqual(closure);

    const cycle = findCycle(stack) ?? [];
    expect(cycle.length > 0).toBe(range.some((n) => closure[n][n]));
    expect(cycle.every((step, n) => step.from === cycle[(n + 1) % cycle.length].to)).toBe(true);
  });
  fc.assert(property, { seed: 8, numRuns: 300 });
});
