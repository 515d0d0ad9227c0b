import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { TerraformStack, TerraformVariable, Testing } from "cdktf";
import { GkeCluster } from "cdktf-kube-lifecycle/gke";

export const machineType = "e2-standard-4";
export const where = { name: "demo", location: "europe-west1" };

export function newStack(app = Testing.app(), id = "stack") {
  const stack = new TerraformStack(app, id);
  new GoogleProvider(stack, "google");
  return stack;
}

export function newCluster(props: any = {}, stack = newStack()) {
  return new GkeCluster(stack, "gke", { ...where, ...props });
}

export function variable(scope) {
  const stack = TerraformStack.of(scope);
  return new TerraformVariable(stack, `v${stack.node.children.length}`, {});
}

/** The JSON of a construct's stack, after its validations. */
export function synth(construct) {
  return JSON.parse(Testing.synth(TerraformStack.of(construct), true));
}

export function resources(construct, type: string): any[] {
  return Object.values(synth(construct).resource[type] ?? {});
}
