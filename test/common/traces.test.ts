import { Lazy } from "cdktf";
import { untraced } from "../../lib/common/traces";
import { eks } from "../controllers/support";

const token = () => Lazy.anyValue({ produce: () => 1 });

test("only tokens made inside lose their trace", () => {
  expect(untraced(token).creationStack).toEqual([]);
  expect(token().creationStack.join()).toContain("traces.test.ts");
});

test("an error keeps its trace, even if that is read inside", () => {
  expect(untraced(() => new Error("broken").stack)).toMatch(/^Error: broken\n +at .*traces\.test\.ts/);
});

test("an error of the library leads to the user's call, and later tokens have traces again", () => {
  const before = Error.prepareStackTrace;
  const { cluster } = eks();

  expect(() => cluster.addNodeGroup("bad", { minSize: 3, maxSize: 1 })).toThrow(
    expect.objectContaining({ stack: expect.stringContaining("traces.test.ts") }),
  );
  expect(Error.prepareStackTrace).toBe(before);
});
