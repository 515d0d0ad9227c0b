import { ApiResource, pathOf } from "../kube/discovery";
import type { KubeObject, Metadata } from "../kube/types";

export type Owner = NonNullable<Metadata["ownerReferences"]>[number];

/** The little that is kept of an object, so that memory does not grow with the size of a list's items. */
export interface Item {
  readonly resource: ApiResource;
  readonly namespace?: string;
  readonly name: string;
  readonly uid: string;
  readonly labels: Record<string, string>;
  readonly deleting: boolean;
  readonly finalizers: string[];
  readonly owners: Owner[];
  /** Said after its name in a list. */
  readonly note?: string;
}

export function itemOf(resource: ApiResource, { metadata }: KubeObject): Item {
  return {
    resource,
    namespace: metadata.namespace,
    name: metadata.name,
    uid: metadata.uid ?? "",
    labels: metadata.labels ?? {},
    deleting: metadata.deletionTimestamp !== undefined && metadata.deletionTimestamp !== null,
    finalizers: metadata.finalizers ?? [],
    owners: metadata.ownerReferences ?? [],
  };
}

export function pathOfItem({ resource, namespace, name }: Item): string {
  return pathOf(resource, namespace, name);
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.split("/")[0] : "";
}

export function controllerOf(item: Item): Owner | undefined {
  return item.owners.find((owner) => owner.controller);
}

/** "Service shop/web" */
export function nameOf({ resource, namespace, name }: Item): string {
  return `${resource.kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** "Service shop/web, held by service.k8s.aws/resources" */
export function describe(item: Item): string {
  const held = item.finalizers.length > 0 ? `, held by ${item.finalizers.join(", ")}` : "";
  return `${nameOf(item)}${held}${item.note ? ` (${item.note})` : ""}`;
}

/** "2 Service objects, Ingress shop/web" */
export function summarize(items: readonly Item[]): string {
  const kinds = new Map<string, { first: Item; count: number }>();
  for (const item of items) {
    const entry = kinds.get(item.resource.kind) ?? { first: item, count: 0 };
    kinds.set(item.resource.kind, { ...entry, count: entry.count + 1 });
  }
  return [...kinds]
    .map(([kind, { first, count }]) => (count === 1 ? nameOf(first) : `${count} ${kind} objects`))
    .join(", ");
}
