import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Testing } from "cdktf";
import { Order } from "cdktf-kube-lifecycle/testing";
import { toMatchFile } from "jest-file-snapshot";
import { isManaged } from "../../lib/inspect/model";
import { examples } from "../../scripts/examples";

expect.extend({ toMatchFile });

const folder = join(__dirname, "addresses");

// A line that changes or goes is a resource that users would lose on upgrade, unless a `moved` block follows it. State
// also names each resource's provider, and cannot be applied without that alias.
test.each(examples)("the addresses of $name match their snapshot", ({ name, build }) => {
  const app = Testing.app({ context: { cdktfJsonPath: join(__dirname, "../../cdktf.json") } });
  build(app);
  const lines = Order.of(app)._stacks.flatMap((stack) =>
    [...stack.blocks.values()]
      .filter((block) => isManaged(block) || block.address.startsWith("provider."))
      .map((block) => `${stack.name}:${block.address}\n`),
  );
  expect(lines.join("")).toContain(":null_resource.");
  expect(lines.sort().join("")).toMatchFile(join(folder, `${name}.txt`));
});

test("no list is left of an example that has gone", () => {
  expect(readdirSync(folder).filter((file) => !examples.some(({ name }) => file === `${name}.txt`))).toEqual([]);
});
