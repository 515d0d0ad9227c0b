/** Tells one state of a release's code from another. */
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { App, IResolvable, Lazy } from "cdktf";
import { Installation } from "../model/installation";
import { addressOf } from "../terraform/elements";
import { Traversal, valueReferences } from "../terraform/references";
import { shortHash } from "../util/names";
import { resolveNow, tokensIn, withoutTokens } from "../util/tokens";

/** Set by the wiring, or no part of what Helm installs. */
const NOT_CONTENT = ["//", "depends_on", "lifecycle", "postrender", "provider", "upgrade_install"];

/** Changes with every edit of the code. What a token resolves to is no part of it. */
export function fingerprintOf(installation: Installation, stage: string): string {
  const { resource, values, options } = installation;
  const parts = [addressOf(resource), stage, options, values, settingsOf(installation), filesBehind(installation)];
  return shortHash(withoutTokens(parts), 16);
}

/**
 * An expression for the releases' tokens that Terraform knows in every plan: variables, files and other stacks' outputs.
 * Any other would make a step's `count` unknown.
 */
export function plannedValues(installations: Installation[]): IResolvable {
  const tokens = installations.flatMap(tokensOf);
  return Lazy.anyValue({
    produce: (context) => [...new Set(tokens)].filter((token) => isPlanned(context.resolve(token))),
  });
}

/** An expression for a release's other tokens, such as attributes and locals. Undefined if it has none. */
export function lateValues(installation: Installation): IResolvable | undefined {
  const tokens = [...new Set(tokensOf(installation))];
  // `each` and `count` exist only inside the release, and follow from its other tokens.
  const isLate = (resolved: unknown): boolean =>
    !isPlanned(resolved) && !valueReferences(resolved).some(([first]) => first === "each" || first === "count");
  if (!tokens.some((token) => isLate(resolveNow(installation.resource, token)))) return undefined;
  return Lazy.anyValue({ produce: (context) => tokens.filter((token) => isLate(context.resolve(token))) });
}

function tokensOf(installation: Installation): unknown[] {
  const encoded = new Set(tokensIn(installation.encoded));
  return [
    ...tokensIn(installation.values),
    ...tokensIn(settingsOf(installation)).filter((token) => !encoded.has(token)),
  ];
}

function settingsOf({ resource }: Installation): unknown[] {
  const block = resource.toTerraform().resource?.helm_release[resource.friendlyUniqueId] as object | undefined;
  return Object.entries(block ?? {}).filter(
    ([key, value]) =>
      value !== undefined && !NOT_CONTENT.includes(key) && (key !== "version" || resource.versionInput !== undefined),
  );
}

/** Whether Terraform knows a resolved token in every plan. */
export function isPlanned(resolved: unknown): boolean {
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
