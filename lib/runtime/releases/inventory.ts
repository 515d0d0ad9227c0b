import { readFileSync } from "node:fs";
import { Inventory } from "../../protocol/release-input";
import { isNamedBy, Item, kindOf } from "../cluster/item";
import { Failure } from "../errors";

/** By cluster. Terraform runs the program in the stack's folder. */
export function readInventories(): Record<string, Inventory> {
  type Stack = { "//"?: { kubeLifecycleInventory?: Record<string, Inventory> } };
  const found = (JSON.parse(readFileSync("cdk.tf.json", "utf8")) as Stack)["//"]?.kubeLifecycleInventory;
  if (found) return found;
  throw new Failure(
    "cdk.tf.json does not list the app's releases in its comment, so nothing is deleted.",
    "Run `cdktf synth`, and give Terraform the file as it was written.",
  );
}

/** Finds what an object's key leads to, even where the key has a namespace and the object has none. */
export class ByKey<T> {
  private readonly entries = new Map<string, [string, T][]>();

  add(key: string, value: T): void {
    const [group, kind, , name] = key.split("/");
    const loose = `${group}/${kind}/${name}`;
    this.entries.set(loose, [...(this.entries.get(loose) ?? []), [key, value]]);
  }

  of(item: Item): T[] {
    const candidates = this.entries.get(`${kindOf(item)}/${item.name}`) ?? [];
    return candidates.filter(([key]) => isNamedBy(key, item)).map(([, value]) => value);
  }
}
