import type { HelmProvider, HelmProviderRegistries } from "@cdktf/provider-helm/lib/provider";
import type { Release } from "@cdktf/provider-helm/lib/release";
import { Lazy, Token } from "cdktf";
import { valueReferences } from "../terraform/references";
import { hcl, text } from "../terraform/text";
import { resolveNow } from "../util/tokens";

interface Login extends HelmProviderRegistries {
  readonly release: Release;
}

const logins = new WeakMap<HelmProvider, Login[]>();

/**
 * A release signs in to an OCI registry with the password in its state, which may have expired. So the provider signs in
 * instead, in each run, unless the login may come from something that needs the provider, or its host has another one.
 */
export function signIn(release: Release, provider: HelmProvider, login: HelmProviderRegistries): void {
  const isEarly = ([first, second]: readonly string[]): boolean =>
    first === "data" ? !/^(kubernetes|helm|external)/.test(second) : !/^(module|local)$|_/.test(first);
  const isUsersList = provider.registries && !logins.has(provider);
  if (isUsersList || !valueReferences(resolveNow(release, login)).every(isEarly)) return;
  if (!logins.has(provider)) {
    logins.set(provider, []);
    provider.registries = Lazy.anyValue({ produce: () => registriesOf(logins.get(provider)!) });
  }
  const all = logins.get(provider)!;
  all.push({ ...login, release });

  const onHost = all.filter(({ url }) => url.split("/")[2] === login.url.split("/")[2]);
  const distinct = new Set(onHost.map(({ username, password }) => String(resolveNow(release, [username, password]))));
  for (const one of onHost) {
    if (distinct.size > 1) {
      one.release.repositoryUsername = text(one.username);
      one.release.repositoryPassword = one.password;
    } else {
      one.release.resetRepositoryUsername();
      one.release.resetRepositoryPassword();
    }
  }
}

function registriesOf(all: Login[]): unknown {
  const sorted = all
    .map(({ url, username, password }) => ({ url, username, password }))
    .sort((a, b) => a.url.localeCompare(b.url));
  // Through JSON, so that the whole list is unknown while any part is. The provider then does not try.
  return Token.asAny(hcl`jsondecode(jsonencode(${sorted}))`);
}
