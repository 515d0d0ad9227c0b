import fc from "fast-check";
import { expressionReferences, templateReferences, valueReferences } from "../../lib/terraform/references";

const names = (traversals: readonly (readonly string[])[]) => traversals.map((traversal) => traversal.join("."));

test.each<[string, string[]]>([
  ["a.b", []],
  ["${a.b.c}", ["a.b.c"]],
  ["x ${a.b} y ${c.d}", ["a.b", "c.d"]],
  ["$${a.b}", []],
  ["$$${a.b}", []],
  ["%%{ if a.b }", []],
  ["$${a.b} ${c.d}", ["c.d"]],
  ["$${ ${c.d} }", ["c.d"]],
  ["%${a.b}", ["a.b"]],
  ["%{ if a.b }c.d%{ endif }", ["a.b"]],
  ["%{ for x in a.b ~}${x}%{ endfor }", ["a.b"]],
  ['${"a.b"}', []],
  ['${"a.b ${c.d} $${e.f}"}', ["c.d"]],
  ['${f("}", a.b)}', ["a.b"]],
  ['${f("\\"", a.b, "c.d")}', ["a.b"]],
  ['${f("\\\\", a.b)}', ["a.b"]],
  ['"${a.b}\\${c.d}', ["a.b", "c.d"]],
  ["${{ k = { j = a.b } }} c.d", ["a.b"]],
  ["${a.b[0].c.d}", ["a.b"]],
  ["${a.b.*.c.d}", ["a.b"]],
  ["${a.b[c.d]}", ["a.b", "c.d"]],
  ["${f(x).a.b}", []],
  ["${a-1.b_2-c.id}", ["a-1.b_2-c.id"]],
  ["${a\n  .b}", ["a.b"]],
  ["${1.5e3 * a.b / 2}", ["a.b"]],
  ['${a.b /* c.d " } */ + e.f}', ["a.b", "e.f"]],
  ['${a.b # c.d "\n+ e.f // g.h\n}', ["a.b", "e.f"]],
  ["https://x/#${a.b}", ["a.b"]],
  ['${f(<<-END\n  a.b " ${c.d} $${e.f}\n  END\n, g.h)}', ["c.d", "g.h"]],
  ["${größe.é}", ["größe.é"]],
])("the template %j refers to %j", (source, expected) => {
  expect(names(templateReferences(source))).toEqual(expected);
});

test("depends_on is read with or without an interpolation", () => {
  expect(names(["a.b", "${a.b}", 'a.b["c.d"]'].flatMap(expressionReferences))).toEqual(["a.b", "a.b", "a.b"]);
});

test("keys are templates too, and depth is no limit", () => {
  let value: unknown = { "${a.b}": [1, null, "${c.d}"] };
  for (let depth = 0; depth < 50_000; depth++) value = [value];
  expect(names(valueReferences(value))).toEqual(["a.b", "c.d"]);
  expect(names(templateReferences('${"'.repeat(50_000) + "${a.b}" + '"}'.repeat(50_000)))).toEqual(["a.b"]);
});

describe("generated templates", () => {
  type Piece = { source: string; refs: string[] };
  const join = (pieces: Piece[], separator: string, open = "", close = ""): Piece => ({
    source: open + pieces.map((piece) => piece.source).join(separator) + close,
    refs: pieces.flatMap((piece) => piece.refs),
  });
  const decoy = fc
    .array(fc.constantFrom("decoy.x", "${", "%{", "$", "%", "{", "}", '"', "\\", "#", "/*", "\n", "<<E\n", " "))
    .map((parts) => parts.join(""));
  const escape = (text: string) => text.replace(/([$%])\{/g, "$1$1{");
  const quote = (text: string) => JSON.stringify(escape(text)).slice(1, -1);
  const reference = fc.nat(99).map((n): Piece => ({ source: `real.r${n}`, refs: [`real.r${n}`] }));

  // Pieces are set apart by a space, as a "$" that ran into "${" would escape it.
  const template = (literal: (text: string) => string, expression: fc.Arbitrary<Piece>) =>
    fc
      .array(
        fc.oneof(
          decoy.map((text): Piece => ({ source: literal(text), refs: [] })),
          expression.map((inner) => join([inner], "", "${", "}")),
          expression.map((inner) => join([inner], "", "%{ if ", " }decoy.x%{ endif }")),
        ),
        { maxLength: 3 },
      )
      .map((pieces) => join(pieces, " "));
  const { expression } = fc.letrec<{ expression: Piece }>((tie) => ({
    expression: fc.oneof(
      { maxDepth: 4 },
      reference,
      template(quote, tie("expression")).map((inner) => join([inner], "", '"', '"')),
      template(escape, tie("expression")).map((inner) => join([inner], "", "<<EOT\n", "\nEOT\n")),
      fc.array(tie("expression"), { maxLength: 3 }).map((args) => join(args, ", ", "f(", ").decoy.x")),
      tie("expression").map((inner) => join([inner], "", "{ key = ", " }")),
      tie("expression").map((inner) => join([inner], "", '/* decoy.x " } */ ', ' # decoy.x "\n')),
    ),
  }));

  test("give exactly the references that were put in", () => {
    const property = fc.property(template(escape, expression), ({ source, refs }) => {
      expect(names(templateReferences(source))).toEqual(refs);
    });
    fc.assert(property, { seed: 8, numRuns: 1000 });
  });

  test("give none once they are escaped", () => {
    const property = fc.property(template(escape, expression), ({ source }) => {
      expect(templateReferences(escape(source))).toEqual([]);
    });
    fc.assert(property, { seed: 8, numRuns: 300 });
  });

  test("give a prefix of their references when cut short", () => {
    const property = fc.property(template(escape, expression), fc.nat(), ({ source, refs }, cut) => {
      const found = names(templateReferences(source.slice(0, cut % (source.length + 1)))).slice(0, -1);
      expect(found).toEqual(refs.slice(0, found.length));
    });
    fc.assert(property, { seed: 8, numRuns: 300 });
  });
});
