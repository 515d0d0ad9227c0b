/** Lists what the code declares for a cluster, for the program and for the checks at synth. */
import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import { TerraformElement } from "cdktf";
import { IConstruct } from "constructs";
import { Chain } from "../model/chain";
import { DeclaredObject, Installation, installationOf } from "../model/installation";
import { STAGES } from "../model/names";
import { hasGuard, keepsFirstName, mayServe, releaseOf } from "../model/release";
import { Segment } from "../model/segment";
import { stringsIn } from "../protocol/json";
import { cascadesOf, isClusterWide } from "../protocol/kinds";
import { DeclaredRelease, Inventory } from "../protocol/release-input";
import { blockOf, fingerprintOf, isComputed } from "../steps/fingerprint";
import { Look } from "../steps/look";
import { hiddenPatchesIn, patchesIn } from "../steps/patch";
import { Managed } from "../steps/releases";
import { drainInput } from "../steps/teardown";
import { addressOf, Element } from "../terraform/elements";
import { Block } from "../terraform/lifecycle";
import { mayBeSecret } from "../terraform/references";
import { fail, ifKnown, isKnown } from "../util/errors";
import { shortHash } from "../util/names";
import { hasToken, isOpaque, resolveNow, withoutTokens } from "../util/tokens";
import { usesProviderOf } from "./members";

/** A cluster's charts and manifests, over all stacks. */
export function managedReleases(chain: Chain, members: Element[][]): Managed[] {
  const releases = members.flatMap((stage, index) =>
    stage.flatMap((member) => {
      const installation = installationOf(member);
      if (!installation || !usesProviderOf(member, Segment.of(chain, member.cdktfStack))) return [];
      return { installation, declared: declare(installation, STAGES[index]) };
    }),
  );
  refuseTwins(releases.map(({ installation }) => installation));
  return releases;
}

function declare(installation: Installation, stage: string): DeclaredRelease {
  const { owner, resource, objects, deferred, floating, options } = installation;
  const isMany = resource.count !== undefined || resource.forEach !== undefined;
  const keys = isMany ? [] : (objects ?? []).flatMap((object) => keyOf(object) ?? []);
  const namespace = resource.namespaceInput ?? "default";
  const isLocal = resource.chartInput!.startsWith("./assets/");
  const move = resource.hasResourceMove();
  const block = blockOf(installation);
  const ignored = block.lifecycle?.ignore_changes;
  const tokens = tokenPathsOf(installation, block);
  return {
    path: owner.node.path,
    stack: resource.cdktfStack.node.id,
    stage,
    address: addressOf(resource),
    id: shortHash(withoutTokens([addressOf(resource), namespace, keepsFirstName(resource) || resource.nameInput]), 16),
    fingerprint: fingerprintOf(installation, stage),
    namespace: ifKnown(namespace),
    name: ifKnown(resource.nameInput),
    chart: installation.source && shortHash(installation.source),
    objects: keys,
    open:
      isMany || deferred !== undefined || keys.length < (objects?.length ?? 0)
        ? "token"
        : objects
          ? undefined
          : "chart",
    computed: isComputed(installation) || undefined,
    keepsName: keepsFirstName(resource) || undefined,
    many: isMany || undefined,
    frozen: ignored === "all" || [ignored].flat().includes("postrender") || undefined,
    upgrades: resource.versionInput !== undefined || floating || undefined,
    floating: (floating && resource.versionInput === undefined) || undefined,
    createsNamespace: resource.createNamespaceInput === true || undefined,
    imported: !!move || "import" in JSON.parse(withoutTokens(resource.toTerraform())) || undefined,
    localChart: !objects && isLocal ? resource.chartInput : undefined,
    download: isLocal
      ? undefined
      : { name: ifKnown(resource.chartInput)?.split("/").at(-1), version: ifKnown(resource.versionInput) },
    runsHooks: resolveNow(resource, resource.disableWebhooksInput) !== true || undefined,
    hookValues: objects ? undefined : hookValuesOf(installation),
    atomic: resolveNow(resource, resource.atomicInput) !== false || undefined,
    holdsSecrets: holdsSecrets(installation) || undefined,
    tokens: tokens.length > 0 ? tokens : undefined,
    timeoutSeconds: isKnown(resource.timeoutInput) ? resource.timeoutInput : 600,
    serves: mayServe(resource) || undefined,
    guarded: hasGuard(resource) || undefined,
    ...options,
    upgradeCrds: options.upgradeCrds && resource.skipCrdsInput === undefined,
  };
}

function hookValuesOf({ values }: Installation): DeclaredRelease["hookValues"] {
  const within = (value: unknown, path: string[]): NonNullable<DeclaredRelease["hookValues"]> =>
    Object.entries(typeof value === "object" && value !== null ? value : {}).flatMap(([key, item]) =>
      key === "helm.sh/hook"
        ? { keys: path.slice(-2), events: String(item) }
        : within(item, Array.isArray(value) ? path : [...path, key]),
    );
  const text = withoutTokens(values);
  return text.includes("helm.sh/hook") ? within(JSON.parse(text), []) : undefined;
}

function tokenPathsOf({ resource, values, encoded }: Installation, block: Block): string[][] {
  const within = (value: unknown, path: string[]): string[][] => {
    if (!hasToken(value)) return [];
    if (typeof value === "object" && !isOpaque(value))
      return Object.entries(value!).flatMap(([key, item]) => (hasToken(key) ? [path] : within(item, [...path, key])));
    return stringsIn(resolveNow(resource, value)).some(mayBeSecret) ? [path] : [];
  };
  // A list stands for values that are a token as a whole.
  if (Array.isArray(values)) return [[]];
  const namesIn = (list: unknown): string => String([list].flat().map((one) => one && ((one as Block).name ?? "?")));
  const isUsers =
    block.set_wo !== undefined || namesIn(block.set_sensitive) !== namesIn((encoded as ReleaseConfig).setSensitive);
  // What the user has set on the resource may be anywhere.
  return isUsers ? [[]] : within(values, []);
}

function holdsSecrets({ resource: { setSensitiveInput: hidden } }: Installation): boolean {
  // A manifest hides these for their size alone.
  return Array.isArray(hidden) ? hidden.some(({ name }) => name !== "largeObjects") : hidden !== undefined;
}

function keyOf({ group, kind, namespace, name }: DeclaredObject): string | undefined {
  const parts = [group, kind, isClusterWide(`${group}/${kind}`) ? "" : namespace, name];
  return parts.every((part) => typeof part === "string" && !hasToken(part)) ? parts.join("/") : undefined;
}

/** Two releases would take an object from each other. */
function refuseTwins(installations: Installation[]): void {
  const all = installations
    .filter(({ resource }) => resource.count === undefined && !resource.forEach)
    .flatMap(({ owner, objects = [] }) => objects.map((object) => ({ owner, object })));
  const clusterKinds = new Set(all.map(({ object }) => object.definesClusterKind));
  const seen = new Map<string, IConstruct>();
  for (const { owner, object } of all) {
    const key = keyOf(clusterKinds.has(`${object.group}/${object.kind}`) ? { ...object, namespace: "" } : object);
    const other = key && seen.get(key);
    if (other)
      fail(
        owner,
        `${object.kind} ${object.name} is also declared by ${other.node.path}.`,
        "Keep it in one of the two.",
      );
    if (key) seen.set(key, owner);
  }
}

/** Writes the inventory into the stack's `//` comment. */
export class InventoryRecord extends TerraformElement {
  public static update(segment: Segment, releases: Managed[], members: Element[]): void {
    const parent = Look.of(segment);
    const record =
      (parent.node.tryFindChild("inventory") as InventoryRecord) ?? new InventoryRecord(parent, "inventory");
    const inventory = inventoryOf(segment, releases, members);
    segment.digest = shortHash(JSON.stringify(inventory) + hiddenPatchesIn(segment), 16);
    record.content = { [segment.chain.cluster.node.path]: { digest: segment.digest, ...inventory } };
  }

  private content: Record<string, Inventory> = {};

  public override toTerraform(): object {
    return { "//": { kubeLifecycleInventory: this.content } };
  }
}

function inventoryOf(segment: Segment, releases: Managed[], members: Element[]): Omit<Inventory, "digest"> {
  const { chain, stack } = segment;
  const drain = drainInput(segment) ?? null;
  const rules = chain.controllers.flatMap(({ contract }) => contract.drains ?? []).filter((rule) => !hasToken(rule));
  const plain = members
    .flatMap((member) => (!installationOf(member) && releaseOf(member)) || [])
    .filter((one) => !hasToken(one));
  return {
    stack: stack.node.id,
    stacks: Segment.allOf(chain)
      .map((one) => one.stack.node.id)
      .sort(),
    provider: segment.open().helm.alias!,
    releases: releases.map(({ declared }) => declared),
    plain: plain.length > 0 ? plain.map(({ namespace, name }) => `${namespace}/${name}`) : undefined,
    patches: patchesIn(segment).size > 0 ? [...patchesIn(segment).keys()].sort() : undefined,
    harmlessKinds: chain.options.drain?.harmlessKinds ?? [],
    finalizes: chain.controllers.flatMap(({ contract }) => contract.finalizes ?? []).filter((kind) => !hasToken(kind)),
    cascades: cascadesOf(rules),
    drain: hasToken(drain) ? undefined : drain,
    diskLoss: segment.isHome && !hasToken(chain.disks?.diskLoss) ? chain.disks?.diskLoss : undefined,
  };
}
