/** Spreads a manifest that is too large for one release over several, and keeps a large one out of plans. */
import { gzipSync } from "node:zlib";
import { IConstruct } from "constructs";
import { SecretValue } from "../connection/secret-value";
import { append } from "../util/collections";
import { fail } from "../util/errors";
import { shortHash } from "../util/names";
import { isOpaque, withoutTokens } from "../util/tokens";
import { declaredObject, KubernetesObject } from "./objects";

/** Helm's record holds the objects twice, as values and as a manifest, and must fit in 1 MiB as gzip in base64. */
const MAX_COMPRESSED_BYTES = 360 * 1024;
/** Above this, a plan lists the objects and does not print them. */
const MAX_SHOWN_BYTES = 64 * 1024;
const MAX_LISTED = 60;
/** What other objects need first. The parts of one tier are installed side by side. */
const TIERS: [string, RegExp][] = [
  ["namespaces", /^Namespace$/],
  ["settings", /^(ConfigMap|Secret)$/],
  ["objects", /^/],
];

export interface Part {
  /** Empty for the part that a manifest of any size has. */
  readonly suffix: string;
  readonly objects: KubernetesObject[];
}

/** In the order of installing. The last tier starts with the part that has no suffix. */
export function splitIntoTiers(scope: IConstruct, objects: KubernetesObject[]): Part[][] {
  if (fits(objects)) return [[{ suffix: "", objects }]];
  const tierOf = ({ kind }: KubernetesObject): number => TIERS.findIndex(([, kinds]) => kinds.test(String(kind)));
  return TIERS.map(([name], tier) => {
    const isLast = tier === TIERS.length - 1;
    const parts = halve(
      scope,
      objects.filter((object) => tierOf(object) === tier),
      0,
      0,
    );
    const suffixOf = (index: number): string => (isLast && index === 0 ? "" : `${isLast ? "" : name[0]}${index}`);
    return parts
      .map(([index, some]) => ({ suffix: suffixOf(index), objects: some }))
      .filter((part) => part.objects.length > 0 || part.suffix === "");
  });
}

/** By the bits of a hash of each name, so that an object changes its part only when that part has to be split. */
function halve(
  scope: IConstruct,
  objects: KubernetesObject[],
  index: number,
  depth: number,
): [number, KubernetesObject[]][] {
  if (fits(objects)) return [[index, objects]];
  if (objects.length === 1 || depth > 24) {
    fail(
      scope,
      `${labelOf(objects[0])} is too large for a Helm release, even alone.`,
      "Make it smaller than 360 KiB compressed.",
    );
  }
  const isHigh = (object: KubernetesObject): boolean =>
    ((parseInt(shortHash(labelOf(object)), 16) >>> depth) & 1) === 1;
  return [
    ...halve(
      scope,
      objects.filter((object) => !isHigh(object)),
      index,
      depth + 1,
    ),
    ...halve(scope, objects.filter(isHigh), index + 2 ** depth, depth + 1),
  ];
}

/** For objects that a plan should not print: a hash of each, or of each kind, which shows what changes. */
export function summaryOf(objects: KubernetesObject[]): Record<string, string> | undefined {
  if (textOf(objects).length <= MAX_SHOWN_BYTES) return undefined;
  const groups = new Map<string, string[]>();
  for (const object of objects) {
    const key = objects.length > MAX_LISTED ? String(object.kind) : labelOf(object);
    append(groups, key, textOf(object));
  }
  return Object.fromEntries([...groups].map(([key, texts]) => [key, shortHash(texts.join())]));
}

function fits(objects: KubernetesObject[]): boolean {
  const text = textOf(objects);
  return text.length <= MAX_COMPRESSED_BYTES || gzipSync(text).length <= MAX_COMPRESSED_BYTES;
}

function labelOf(object: KubernetesObject): string {
  const { kind, namespace, name } = declaredObject(object, "");
  return JSON.parse(withoutTokens(`${kind} ${namespace && `${namespace}/`}${name}`)) as string;
}

function textOf(value: unknown): string {
  const plain = (_: string, item: unknown): unknown => (item instanceof SecretValue || isOpaque(item) ? "" : item);
  return withoutTokens(JSON.parse(JSON.stringify(value, plain)));
}
