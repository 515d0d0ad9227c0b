import type { Release } from "@cdktf/provider-helm/lib/release";
import { ReleaseInput } from "../protocol/input";
import { Element, typeOf } from "../terraform/elements";
import { addLifecycle } from "../terraform/lifecycle";

const namedOnce = new WeakSet<Release>();

/** The release keeps the name that it has at its first deploy. */
export function keepFirstName(release: Release): void {
  namedOnce.add(addLifecycle(release, { ignoreChanges: ["name"] }));
}

export function keepsFirstName(release: Release): boolean {
  return namedOnce.has(release) || release.lifecycle?.ignoreChanges?.includes("name") === true;
}

/** Where Helm keeps a member's release. Undefined for any other member, and for one that makes several releases. */
export function releaseOf(member: Element): ReleaseInput | undefined {
  const release = member as Release;
  if (typeOf(member) !== "helm_release" || release.count !== undefined || release.forEach) return undefined;
  if (release.nameInput === undefined) return undefined;
  return {
    namespace: release.namespaceInput ?? release.namespace,
    name: keepsFirstName(release) ? release.name : release.nameInput,
  };
}
