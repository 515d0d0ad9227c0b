/** The objects that a walk declares. Each is an item, known by a short name. */
import { crd, type KubeObject } from "../../sandbox";
import { claim, configMap, namespace, object, service, statefulSet } from "../../e2e/teardown/objects";

/** The first of each family must exist before the others can be created, so they enter the code in one manifest. */
export const FAMILIES = [
  ["space-a", "claim-a"],
  ["space-b"],
  ["crd-a", "thing-a"],
  ["crd-b"],
  ["claim-b"],
  ["settings"],
  ["claim-c"],
  ["service"],
  ["set"],
];

/** No code declares this claim: the StatefulSet makes it, and owns it. */
export const SET_CLAIM = "claim-of-set";

/** Nothing keeps these once they have left the code. */
export const DISPOSABLE = ["service", "settings", "thing-a"];

export const isClaim = (item: string) => item.startsWith("claim");

/** `version` is that of crd-a. */
export function objectOf(item: string, version: number): KubeObject {
  const [kind, letter] = item.split("-");
  if (item === SET_CLAIM) return claim("default/data-walked-0");
  if (kind === "set") return statefulSet("default/walked", { data: undefined });
  if (kind === "settings") return configMap("default/walked");
  if (kind === "service") return service("default/walked");
  if (kind === "space") return namespace(item);
  if (kind === "claim") return claim(`${letter === "a" ? "space-a" : "default"}/${item}`);
  const group = `${letter}.walk.example.com`;
  const latest = letter === "a" ? version : 1;
  if (kind === "thing") return object(`${group}/v${latest}`, "Thing", `default/${item}`);
  const definition = crd(`${group}/v1`, "Thing");
  const [shape] = definition.spec.versions;
  // Old versions stay listed, as objects were stored in them.
  definition.spec.versions = Array.from({ length: latest }, (_, at) => ({
    ...shape,
    name: `v${at + 1}`,
    served: at + 1 === latest,
    storage: at + 1 === latest,
  }));
  return definition;
}
