import { TerraformProvider, TerraformResource } from "cdktf";
import { newApp, newCluster, synth } from "../wiring/support";

// As `cdktf get` generates them.
const metadata = (providerName: string, providerVersion: string) => ({
  terraformGeneratorMetadata: { providerName, providerVersion, providerVersionConstraint: ">= 1" },
});
class Generated extends TerraformProvider {
  constructor(scope, name: string, version: string) {
    super(scope, name, { terraformResourceType: name, terraformProviderSource: name, ...metadata(name, version) });
  }
}
const versionOf = (stack, name: string) => synth(stack).terraform.required_providers[name].version;

describe.each([
  { name: "kubernetes", ours: "2.38.0", newer: "2.100.0" },
  { name: "helm", ours: "3.1.1", newer: "3.1.2" },
  { name: "null", ours: "3.2.4", newer: "3.3.0" },
])("the $name provider", ({ name, ours, newer }) => {
  test.each(["before", "after"])("has the version of a newer one that is declared %s the cluster", (order) => {
    const [stack] = newApp("main").stacks;
    const steps = [() => new Generated(stack, name, newer), () => newCluster(stack)];
    for (const step of order === "before" ? steps : steps.reverse()) step();
    expect(versionOf(stack, name)).toBe(newer);
  });

  test("follows a resource of newer bindings, but not of older ones, and yields to an override", () => {
    const [stack] = newApp("main").stacks;
    newCluster(stack);
    const resource = (id: string, version: string) =>
      new TerraformResource(stack, id, { terraformResourceType: `${name}_thing`, ...metadata(name, version) });
    resource("old", "2.9.0");
    expect(versionOf(stack, name)).toBe(ours);
    resource("new", newer);
    expect(versionOf(stack, name)).toBe(newer);
    stack.addOverride(`terraform.required_providers.${name}.version`, "~> 9.0");
    expect(versionOf(stack, name)).toBe("~> 9.0");
  });
});
