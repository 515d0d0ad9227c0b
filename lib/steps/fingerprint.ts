/** Tells one state of a release's code from another. */
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { App, IResolvable, Lazy } from "cdktf";
import { Installation } from "../model/installation";
import { addressOf } from "../terraform/elements";
import { Block } from "../terraform/lifecycle";
import { Traversal, valueReferences } from "../terraform/references";
import { shortHash } from "../util/names";
import { resolveNow, tokensIn, withoutTokens } from "../util/tokens";

/** Set by the wiring, or no part of what Helm installs. */
const NOT_CONTENT = ["//", "depends_on", "lifecycle", "provider"];

/** Changes with every edit of the code. What a token resolves to is no part of it. */
export function fingerprintOf(installation: Installation, stage: string): string {
  const { resource, values, options } = installation;
  const parts = [addressOf(resource), stage, options, values, settingsOf(installation), filesBehind(installation)];
  return shortHash(withoutTokens(parts), 16);
}

/**
 * An expression for the releases' tokens that Terraform knows in every plan: variables, files and other stacks' outputs.
 * Any other may come from a release, which no step before the releases can wait for.
 */
export function plannedValues(installations: Installation[]): IResolvable {
  const tokens = installations.flatMap(tokensOf);
  return Lazy.anyValue({
    produce: (context) => [...new Set(tokens)].filter((token) => isPlanned(context.resolve(token))),
  });
}

/** Those of its values and settings. */
export function tokensOf(installation: Installation): unknown[] {
  const encoded = new Set(tokensIn(installation.encoded));
  return [
    ...tokensIn(installation.values),
    ...tokensIn(settingsOf(installation)).filter((token) => !encoded.has(token)),
  ];
}

/** Whether a token stands for more than plain text, as the library's own late defaults do not. */
export function isComputed(installation: Installation): boolean {
  return tokensOf(installation).some((token) =>
    /\$\{/.test(JSON.stringify(resolveNow(installation.resource, token)) ?? ""),
  );
}

const written = new WeakMap<Installation, () => Block>();

/** A release's block as the user wrote it. The first call must precede the library's own edits of it. */
export function blockOf(installation: Installation): Block {
  const { resource } = installation;
  if (!written.has(installation)) {
    const render = resource.toTerraform.bind(resource);
    written.set(installation, () => render().resource?.helm_release[resource.friendlyUniqueId] ?? {});
  }
  return written.get(installation)!();
}

function settingsOf(installation: Installation): unknown[] {
  return Object.entries(blockOf(installation)).filter(
    ([key, value]) => value !== undefined && !NOT_CONTENT.includes(key),
  );
}

/** Whether Terraform knows a resolved token in every plan. */
function isPlanned(resolved: unknown): boolean {
  const isLate = ([first, second]: Traversal): boolean =>
    first === "data" ? second !== "terraform_remote_state" : /^(module|local|each|count)$|_/.test(first);
  return !valueReferences(resolved).some(isLate) && !/\b(timestamp|uuid|bcrypt)\(/.test(JSON.stringify(resolved) ?? "");
}

/** So that an earlier stack can tell that a manifest in a file is about to change. */
function filesBehind(installation: Installation): string[] {
  const { resource, deferred } = installation;
  if (deferred === undefined) return [];
  const expression = String(resolveNow(resource, deferred));
  const folder = resolve(App.of(resource).outdir, "stacks", resource.cdktfStack.node.id);
  return [...expression.matchAll(/\b(?:template)?file\("([^"$]+)"/g)]
    .map(([, path]) => resolve(folder, path))
    .map((path) => (existsSync(path) ? readFileSync(path, "base64") : ""));
}
