import { Token } from "cdktf";
import { IConstruct } from "constructs";
import { hcl } from "../terraform/text";
import { checkPattern, fail, isKnown } from "../util/errors";
import { shortHash } from "../util/names";
import { hasToken, isOpaque } from "../util/tokens";

const REGION = "[a-z]+-[a-z]+[0-9]+";

/** @internal For clusters and node pools. */
export function checkName(scope: IConstruct, prop: string, value: string): void {
  if (value === undefined) fail(scope, `${prop} is missing.`, "Give it a value.");
  const rule = "at most 40 lower-case letters, digits and hyphens, starting with a letter and not ending in a hyphen";
  checkPattern(scope, prop, value, /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/, rule);
}

/** @internal */
export function checkLocation(scope: IConstruct, location: string): void {
  if (location === undefined) fail(scope, "location is missing.", "Give it a region or a zone.");
  const rule = 'a region such as "europe-west1", or a zone such as "europe-west1-b"';
  checkPattern(scope, "location", location, new RegExp(`^${REGION}(-[a-z])?$`), rule);
}

/** @internal */
export function checkProject(scope: IConstruct, prop: string, value: string | undefined): void {
  const rule = "a project's ID, not its name or number: 6 to 30 lower-case letters, digits and hyphens";
  checkPattern(scope, prop, value, /^([-a-z0-9.]+:)?[a-z][-a-z0-9]{4,28}[a-z0-9]$/, rule);
}

/** @internal */
export function checkEmail(scope: IConstruct, prop: string, value: string | undefined): void {
  checkPattern(scope, prop, value, /^[^@:/\s]+@[^@\s]+\.gserviceaccount\.com$/, "a service account's email address");
}

/** @internal */
export function checkZones(scope: IConstruct, zones: string[] | undefined, location: string): void {
  if (!isKnown(zones)) return;
  if (zones.length === 0 || new Set(zones).size < zones.length) {
    fail(scope, `zones is ${JSON.stringify(zones)}.`, "List each zone once, or leave it out.");
  }
  const region = isKnown(location) ? regionOf(location) : undefined;
  const rule = `zones of the cluster's region, such as "${region ?? "europe-west1"}-b"`;
  for (const zone of zones) checkPattern(scope, "A zone", zone, new RegExp(`^${region ?? REGION}-[a-z]$`), rule);
}

/** @internal */
export function checkNetworkTags(scope: IConstruct, tags: string[] | undefined): void {
  const rule = "at most 63 lower-case letters, digits and hyphens, starting with a letter";
  for (const tag of isKnown(tags) ? tags : []) {
    checkPattern(scope, "A network tag", tag, /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/, rule);
  }
}

/** @internal Either list may be a token. */
export function joinTags(first: string[], more: string[] = []): string[] {
  if (!isOpaque(first) && isKnown(more)) return [...new Set([...first, ...more])];
  return Token.asList(hcl`concat(${first}, tolist(${more}))`);
}

/** @internal */
export function regionOf(location: string): string {
  if (isKnown(location)) return location.split("-").slice(0, 2).join("-");
  return hcl`join("-", slice(split("-", ${location}), 0, 2))`;
}

/**
 * Networks and service accounts are named once in a project, but a cluster's name can recur in each location. So the
 * name ends in a hash of `identity`. It is the same whether its parts are plain or tokens.
 * @internal
 */
export function uniqueName(prefix: string, identity: string[], maxLength: number): string {
  const [key, length] = [identity.join("/"), maxLength - 9];
  if (!hasToken([prefix, key])) return `${prefix.replaceAll(".", "-").slice(0, length)}-${shortHash(key)}`;
  return hcl`format("%s-%s", substr(replace(${prefix}, ".", "-"), 0, ${length}), substr(sha256(${key}), 0, 8))`;
}
