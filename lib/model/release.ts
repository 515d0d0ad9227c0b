import type { Release } from "@cdktf/provider-helm/lib/release";
import { ReleaseInput } from "../protocol/input";
import { Element, typeOf } from "../terraform/elements";
import { addLifecycle } from "../terraform/lifecycle";
import { isKnown } from "../util/errors";
import { installationOf } from "./installation";
import { placementOf } from "./placement";

const namedOnce = new WeakSet<Release>();

/** The release keeps the name that it has at its first deploy. */
export function keepFirstName(release: Release): void {
  namedOnce.add(addLifecycle(release, { ignoreChanges: ["name"] }));
}

export function keepsFirstName(release: Release): boolean {
  return namedOnce.has(release) || release.lifecycle?.ignoreChanges?.includes("name") === true;
}

/** Whether a release may hold an object of one of these kinds, and leaves its contract to inference. */
function mayBring(member: Element, kinds: string[]): boolean {
  const { objects, deferred, options } = installationOf(member) ?? {};
  if (!releaseOf(member) || options?.uninferred) return false;
  return !objects || deferred !== undefined || objects.some(({ kind }) => !isKnown(kind) || kinds.includes(kind));
}

export function mayOperate(member: Element): boolean {
  return mayBring(member, ["Deployment", "StatefulSet", "DaemonSet"]);
}

export function hasGuard(release: Element): boolean {
  return release.node.children.some((child) => placementOf(child).role === "guard");
}

/** Whether to wait for the webhooks and APIServices behind a release's Services. */
export function mayServe(member: Element): boolean {
  return mayBring(member, ["Service"]) && (member as Release).waitInput !== false;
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
