/** YAML that parsers disagree about. */
import fc from "fast-check";

const SPELLINGS = [
  ...["0400", "0o17", "08", "0x1F", "0X1f", "0b101", "-0b11", "1_000", "1_0.5", "+1", "1.0", "1.", ".5", "1e3", "1e18"],
  ...["123e4567", "1.2.3", "12:30", "2012-10-17", "2001-12-14T21:59:43.10Z", "yes", "No", "on", "y", "n", "TRUE", "."],
  ...[
    "1234567890123456789",
    "-9223372036854775808",
    "9007199254740993",
    "'1234567890123456789'",
    "0.1234567890123456789",
  ],
  ...[
    "[1234567890123456788,1234567890123456788]",
    "id 1234567890123456789 x",
    "!!str 010",
    "!!binary aGk=",
    "!!float 1",
  ],
  ...[
    "<no value>",
    "'{{ .Values }}'",
    "${var.x}",
    "'%{ if }'",
    '"\\u00e9\\t\\U0001F600"',
    "é 漢",
    "a #b",
    "{}",
    "[]",
    "''",
  ],
];
const block = fc
  .tuple(
    fc.constantFrom("|", "|-", "|+", ">", ">-", ">+"),
    fc.array(fc.constantFrom("text", "", "  deeper", "--- x", "---", "# no comment", "a: b ", "..."), { maxLength: 4 }),
  )
  .map(([style, lines]) => [style, "first", ...lines].join("\n    "));
const scalar = fc.oneof(
  fc.constantFrom(...SPELLINGS),
  fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(String),
  fc.stringMatching(/^[-+]?[0-9][0-9_.exob]{0,5}$/),
  fc.string().map((text) => JSON.stringify(text)),
);
const spec = fc
  .tuple(
    fc.uniqueArray(fc.constantFrom("a", "on", "010", "1.5", "'no'", "a.b/c", "2012-10-17"), { minLength: 1 }),
    fc.infiniteStream(
      fc.oneof(
        scalar,
        block,
        scalar.map((one) => `\n  - ${one}`),
      ),
    ),
    block,
  )
  .map(([keys, values, last]) =>
    [...keys.map((key) => `  ${key}: ${values.next().value}`), `  last: ${last}\n`].join("\n"),
  );

/** Each is the indented text of one object's `spec`. */
export const AWKWARD_SPECS = [
  SPELLINGS.map((one, index) => `  k${index}: ${one}\n`).join(""),
  "  base: &base {a: 1}\n  merged: {<<: *base, b: 2}\n",
  ...fc.sample(spec, { seed: 16, numRuns: 30 }),
];
