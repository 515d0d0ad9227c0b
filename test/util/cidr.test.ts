import { BlockList } from "node:net";
import { Token } from "cdktf";
import { Construct } from "constructs";
import fc from "fast-check";
import { checkDisjoint, Cidr } from "../../lib/util/cidr";

const scope = new Construct(new Construct(undefined as never, ""), "cluster");
const parse = (text: string, label = "cidr") => Cidr.parse(scope, label, text)!;
const holds = (property: fc.IProperty<any>) => fc.assert(property, { seed: 20260101, numRuns: 300 });

// The model is an interval of plain numbers.
interface Range {
  first: number;
  last: number;
  prefix: number;
  text: string;
}
const dotted = (value: number) => [3, 2, 1, 0].map((byte) => Math.floor(value / 256 ** byte) % 256).join(".");
function around(address: number, prefix: number): Range {
  const size = 2 ** (32 - prefix);
  const first = address - (address % size);
  return { first, last: first + size - 1, prefix, text: `${dotted(first)}/${prefix}` };
}
const overlap = (a: Range, b: Range) => a.first <= b.last && b.first <= a.last;

const address = fc.integer({ min: 0, max: 2 ** 32 - 1 });
const range = fc.tuple(address, fc.integer({ min: 0, max: 32 })).map(([value, prefix]) => around(value, prefix));
// Random ranges seldom touch. These crowd around the point where a signed 32-bit number would turn negative.
const crowded = fc
  .tuple(fc.integer({ min: 2 ** 31 - 32, max: 2 ** 31 + 31 }), fc.integer({ min: 26, max: 32 }))
  .map(([value, prefix]) => around(value, prefix));
const anyRange = fc.oneof(range, crowded);

test("a range prints as it was written, and has its size", () => {
  holds(
    fc.property(anyRange, ({ text, first, last }) => {
      expect([parse(text).toString(), parse(text).size]).toEqual([text, last - first + 1]);
    }),
  );
});

test("overlap and containment are those of intervals", () => {
  holds(
    fc.property(anyRange, anyRange, (a, b) => {
      expect(parse(a.text).overlaps(parse(b.text))).toBe(overlap(a, b));
      expect(parse(a.text).contains(parse(b.text))).toBe(a.first <= b.first && b.last <= a.last);
    }),
  );
});

test("a host is at its offset, within the range as Node.js sees it, and there is none beyond", () => {
  holds(
    fc.property(anyRange, address, ({ text, first, last, prefix }, draw) => {
      const [cidr, offset] = [parse(text), draw % (last - first + 1)];
      const list = new BlockList();
      list.addSubnet(dotted(first), prefix);
      expect(cidr.host(offset)).toBe(dotted(first + offset));
      expect(list.check(cidr.host(offset))).toBe(true);
      for (const beyond of [-1, cidr.size]) expect(() => cidr.host(beyond)).toThrow(RangeError);
    }),
  );
});

test("subnets cover their range in order, with no gap and no overlap", () => {
  holds(
    fc.property(anyRange, fc.integer({ min: 0, max: 4 }), ({ text, first, last, prefix }, bits) => {
      if (prefix + bits > 32) return expect(() => parse(text).subnet(bits, 0)).toThrow(RangeError);
      let next = first;
      for (let index = 0; index < 2 ** bits; index++) {
        const subnet = parse(text).subnet(bits, index);
        expect(subnet.toString()).toBe(`${dotted(next)}/${prefix + bits}`);
        next += subnet.size;
      }
      expect(next).toBe(last + 1);
      expect(() => parse(text).subnet(bits, 2 ** bits)).toThrow(RangeError);
    }),
  );
});

test("a range that does not start at its first address is refused, with the one that does", () => {
  holds(
    fc.property(address, fc.integer({ min: 0, max: 31 }), (value, prefix) => {
      const { first, text } = around(value, prefix);
      fc.pre(first !== value);
      expect(() => parse(`${dotted(value)}/${prefix}`)).toThrow(`Use "${text}".`);
    }),
  );
});

test("checkDisjoint fails just when two ranges overlap, and names two that do", () => {
  holds(
    fc.property(fc.array(crowded, { maxLength: 5 }), (ranges) => {
      const check = () =>
        checkDisjoint(scope, [undefined, ...ranges.map(({ text }, index) => parse(text, `r${index}`))]);
      const messages = ranges.flatMap((a, i) =>
        ranges.flatMap((b, j) => (i < j && overlap(a, b) ? [`r${i} (${a.text}) overlaps r${j} (${b.text})`] : [])),
      );
      if (messages.length === 0) expect(check).not.toThrow();
      else expect(check).toThrow(messages[0]);
    }),
  );
});

test.each(["", "10.0.0.0", "10.0.0/8", "10.0.0.0/33", "256.0.0.0/8", "010.0.0.0/8", "fd00::/8", " 10.0.0.0/8"])(
  "%j is not a range",
  (text) => expect(() => parse(text)).toThrow(`[cluster] cidr is ${JSON.stringify(text)}, which is not an IPv4 range.`),
);

test("a token or an absent value goes unchecked", () => {
  expect(parse(Token.asString({ later: true }))).toBeUndefined();
  expect(Cidr.parse(scope, "cidr", undefined)).toBeUndefined();
});
