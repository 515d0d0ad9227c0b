import { Testing, TerraformStack } from "cdktf";
import { build } from "../../examples/eks-full";
import { withoutOrder } from "../soak/support/control";

// The soak test's control runs rarely, and proves nothing if Terraform refuses it outright.

const addressesOf = (config) =>
  ["resource", "data"].flatMap((mode) =>
    Object.entries(config[mode] ?? {}).flatMap(([type, named]) => Object.keys(named).map((name) => `${type}.${name}`)),
  );

test("the soak test's control refers to nothing that it has removed, and does not run the program", () => {
  const app = Testing.app();
  build(app);
  for (const stack of app.node.findAll().filter(TerraformStack.isStack)) {
    const config = JSON.parse(Testing.synth(stack));
    const original = { ...config, "//": stack.toTerraform()["//"] };
    const control = withoutOrder(original);
    const removed = addressesOf(original).filter((address) => !addressesOf(control).includes(address));
    const text = JSON.stringify({ ...control, "//": undefined });

    expect(removed).not.toEqual([]);
    expect(removed.filter((address) => text.includes(address))).toEqual([]);
    expect(text).not.toMatch(/"depends_on"|"local-exec"|"postrender"/);
  }
});
