import { readFileSync } from "node:fs";
import { Inventory } from "../../protocol/release-input";
import { isNamedBy, Item, kindOf } from "../cluster/item";
import { Failure } from "../errors";
import { readPlan } from "../input";

interface Config {
  readonly "//"?: { kubeLifecycleInventory?: Record<string, Inventory> };
  readonly resource?: { helm_release?: object };
  readonly module?: object;
  readonly removed?: { from: string; lifecycle?: { destroy?: boolean } }[];
}

let config: [string, Config] | undefined;

/** Terraform runs the program in the stack's folder. */
function readConfig(): Config {
  if (config?.[0] !== process.cwd())
    config = [process.cwd(), JSON.parse(readFileSync("cdk.tf.json", "utf8")) as Config];
  return config[1];
}

/** Throws unless it is the inventory that this step's plan was made from. */
export function plannedInventory(cluster: string): Inventory {
  const found = readConfig()["//"]?.kubeLifecycleInventory?.[cluster];
  const planned = readPlan()?.digest;
  if (found && found.digest === (planned ?? found.digest)) return found;
  throw new Failure(
    "The app was synthesized again after this plan was made, or cdk.tf.json has lost its comment. Nothing was deleted.",
    "Synthesize the code that you mean, and plan again. Give Terraform the file as it was written.",
  );
}

/** Whether the code has a `helm_release` at this address, or the module around it. */
export function isInConfig(address: string): boolean {
  const [type, name] = address.split(/[.[]/);
  return name in ((type === "module" ? readConfig().module : readConfig().resource?.helm_release) ?? {});
}

/** The addresses that the code takes out of state on purpose. */
export function forgottenAddresses(): string[] {
  return [readConfig().removed ?? []]
    .flat()
    .flatMap(({ from, lifecycle }) => ([lifecycle].flat()[0]?.destroy === false ? from : []));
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
