import type { HelmProvider, HelmProviderRegistries } from "@cdktf/provider-helm/lib/provider";
import { Lazy, Token } from "cdktf";
import { Construct } from "constructs";
import { valueReferences } from "../terraform/references";
import { hcl } from "../terraform/text";
import { resolveNow } from "../util/tokens";

const logins = new WeakMap<HelmProvider, HelmProviderRegistries[]>();

/**
 * A release signs in to an OCI registry with the password in its state, which may have expired. So the provider signs in
 * instead, in each run. Returns false if it cannot, because the login may come from something that needs the provider.
 */
export function signIn(scope: Construct, provider: HelmProvider, login: HelmProviderRegistries): boolean {
  const isEarly = ([first, second]: readonly string[]): boolean =>
    first === "data" ? !/^(kubernetes|helm|external)/.test(second) : !/^(module|local)$|_/.test(first);
  if (!valueReferences(resolveNow(scope, login)).every(isEarly)) return false;
  if (!logins.has(provider)) {
    // The user's own list stays as it is.
    if (provider.registries) return false;
    const all: HelmProviderRegistries[] = [];
    logins.set(provider, all);
    // Through JSON, so that the whole list is unknown while any part is. The provider then does not try.
    const sorted = (): unknown[] => all.toSorted((a, b) => a.url.localeCompare(b.url));
    provider.registries = Lazy.anyValue({ produce: () => Token.asAny(hcl`jsondecode(jsonencode(${sorted()}))`) });
  }
  logins.get(provider)!.push(login);
  return true;
}
