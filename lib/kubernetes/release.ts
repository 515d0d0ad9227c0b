import type { Release } from "@cdktf/provider-helm/lib/release";
import type { Chain } from "../chain/chain";
import { Element, typeOf } from "../chain/elements";
import { usesProviderOf } from "../chain/members";
import { fail } from "../common/errors";
import { hasToken } from "../common/text";
import { ReleaseInput } from "../program/input";

/** Where Helm keeps a member's release. Undefined for any other member, and for one that makes several releases. */
export function releaseOf(member: Element, { withHooks = false } = {}): ReleaseInput | undefined {
  const release = member as Release;
  if (typeOf(member) !== "helm_release" || release.count !== undefined || release.forEach) return undefined;
  if (release.nameInput === undefined || (withHooks && release.disableWebhooksInput === true)) return undefined;
  const keepsItsName = release.lifecycle?.ignoreChanges?.includes("name");
  return {
    namespace: release.namespaceInput ?? release.namespace,
    name: keepsItsName ? release.name : release.nameInput,
  };
}

/** Two resources with one release would fight over it, and the first to be destroyed would uninstall it. */
export function checkReleaseNames(chain: Chain, members: Element[]): void {
  const seen = new Map<string, Element>();
  for (const member of members) {
    const release = releaseOf(member);
    if (!release || hasToken(release) || !usesProviderOf(member, chain.segment(member.cdktfStack))) continue;
    const key = `${release.namespace}/${release.name}`;
    if (seen.has(key)) {
      fail(member, `The release ${key} is also that of ${seen.get(key)!.node.path}.`, "Give one of them another name.");
    }
    seen.set(key, member);
  }
}
