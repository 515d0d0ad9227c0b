/**
 * Works out which operator an object depends on, from where its CRD came.
 *
 * - From the operator's own release: the kind is the operator's wherever that has permissions.
 * - From a release with no pods: it belongs to the release whose roles name it. Failing that, it belongs to any release
 *   that may edit everything, runs in the CRD chart's namespace, or is named like the API group.
 * - From elsewhere: the operator's roles must name the kind, and let it write the status or create CRDs. One that may
 *   edit everything must be named like the API group instead.
 */
import type { ReleaseInput } from "../../protocol/input";
import { groupOf } from "../../protocol/kinds";
import type { Inventory } from "../../protocol/release-input";
import { DEFINITIONS, isCustomGroup, Item, itemOf, kindOf } from "../cluster/item";
import { ignoreForbidden } from "../errors";
import { releaseOf } from "../gate/marks";
import { ApiResource } from "../kube/discovery";
import { isSameRelease } from "../kube/helm";
import { History } from "../releases/history";
import { Stack } from "../releases/stack";
import { Account, Operator, operatorsIn } from "./operator";
import { Permissions, Target } from "./permissions";

/** The garbage collector removes these. */
const GENERIC = ["foregroundDeletion", "orphan"];

/** An object that holds a finalizer, with the operators that may have to remove it. */
export interface Dependent extends Item {
  readonly operators: Operator[];
  /** It stands for all objects of a kind that cannot be listed. */
  readonly unlisted?: boolean;
}

export class OperatedKinds {
  private readonly permissions: Permissions;
  private definitions?: Map<string, Item>;
  private installed?: History[];
  private operators?: Operator[];

  constructor(
    private readonly stack: Stack,
    private readonly leaving: Operator[],
  ) {
    this.permissions = new Permissions(stack.session.client);
  }

  /** The objects that would be stranded if the operators went now. */
  async dependents(): Promise<Dependent[]> {
    const { session, namespaces, inventory } = this.stack;
    this.definitions ??= await session
      .collect(DEFINITIONS, { metadataOnly: true }, (item) => [item.name, item] as const)
      .then((all) => new Map(all), ignoreForbidden);
    const kinds = (resource: ApiResource): boolean =>
      this.definitions?.has(definitionOf(resource)) ?? isCustomGroup(groupOf(resource.apiVersion));
    const { items, failed } = await session.survey({ kinds, fallbackNamespaces: namespaces }, (item) =>
      item.finalizers.some((finalizer) => !GENERIC.includes(finalizer) && !isDeclared(item, finalizer, inventory)),
    );
    // As when a conversion webhook is down.
    const unlisted = failed.map((resource) => ({
      ...itemOf(resource, { metadata: { name: "objects", uid: definitionOf(resource) } }),
      note: "they cannot be listed",
      unlisted: true,
    }));

    const dependents: Dependent[] = [];
    for (const item of [...items, ...unlisted]) {
      const operators: Operator[] = [];
      for (const operator of this.leaving) {
        if ((await this.operates(operator, item)) && !(await this.hasSuccessor(operator, item)))
          operators.push(operator);
      }
      if (operators.length > 0) dependents.push({ ...item, operators });
    }
    return dependents;
  }

  private async operates(operator: Operator, item: Item): Promise<boolean> {
    const { permissions } = this;
    const target = targetOf(item);
    const source = await this.sourceOf(item);
    const some = async (test: (account: Account) => Promise<boolean>): Promise<boolean> =>
      (await Promise.all(operator.accounts.map(test))).includes(true);

    if (source && isSameRelease(operator, source)) {
      // Unless it is confined to namespaces, and this object is another installation's.
      const atHome = (account: Account): Promise<boolean> =>
        permissions.mayWrite(account, { ...target, namespace: account.namespace });
      return (
        !item.namespace || (await some((account) => permissions.mayWrite(account, target))) || !(await some(atHome))
      );
    }
    const all = await this.all();
    const comesApart = source instanceof History && !all.some((other) => isSameRelease(other, source));
    if (await this.isGranted(operator, target, false)) return true;

    const isAlmighty = await some((account) => permissions.mayWriteAnything(account, item.namespace));
    const isNamesake = target.group.split(".").includes(operator.name.split("-")[0]);
    if (!comesApart) return isAlmighty && isNamesake;
    // The CRDs are the app's, so some release is likely to be their operator: the one with the best claim.
    for (const other of all) if (await this.isGranted(other, target, false)) return false;
    if (await this.isGranted(operator, target, true)) return true;
    for (const other of all) if (await this.isGranted(other, target, true)) return false;
    const isNeighbour =
      operator.namespace === source.namespace && !["default", "kube-system"].includes(source.namespace);
    return isNamesake || (!target.group.endsWith(".k8s.io") && (isAlmighty || isNeighbour));
  }

  /** Whether its roles name the kind. Many may edit another operator's objects, but only that one writes their status. */
  private async isGranted({ accounts }: Operator, target: Target, writingSuffices: boolean): Promise<boolean> {
    const { permissions } = this;
    for (const account of accounts) {
      if (!(await permissions.mayWrite(account, target))) continue;
      if (await permissions.mayWriteAnything(account, target.namespace)) continue;
      const isOperator =
        writingSuffices ||
        (await permissions.mayWrite(account, { ...target, subresource: "status" })) ||
        (await permissions.may(account, "create", {
          group: DEFINITIONS.apiGroup,
          resource: "customresourcedefinitions",
        }));
      if (isOperator) return true;
    }
    return false;
  }

  /** The same program stays under another name. */
  private async hasSuccessor(operator: Operator, item: Item): Promise<boolean> {
    for (const other of await this.all()) {
      const stays = !this.leaving.some((one) => isSameRelease(one, other));
      const isSame = operator.images.every((image) => other.images.includes(image));
      if (stays && isSame && (await this.operates(other, item))) return true;
    }
    return false;
  }

  /** The release that installed the object's CRD, if any did. It is a `History` if it is still one of the app's. */
  private async sourceOf({ resource }: Item): Promise<ReleaseInput | undefined> {
    const definition = definitionOf(resource);
    const live = this.definitions?.get(definition);
    const named = live && releaseOf(live);
    const installed = (this.installed ??= await this.stack.installed());
    if (named) return installed.find((history) => isSameRelease(history, named)) ?? named;
    const sources = installed.filter(({ latest }) => latest.definitions.includes(definition));
    return sources.find((history) => this.leaving.some((one) => isSameRelease(one, history))) ?? sources[0];
  }

  private async all(): Promise<Operator[]> {
    return (this.operators ??= await operatorsIn(this.stack.session, await this.stack.installed()));
  }
}

/** A controller's own guard sees to what it has declared. */
function isDeclared(item: Item, finalizer: string, { finalizes }: Inventory): boolean {
  return finalizes.some(
    ({ apiGroup, kind, finalizers }) =>
      `${apiGroup}/${kind}` === kindOf(item) && finalizers.some((start) => finalizer.startsWith(start)),
  );
}

function definitionOf({ plural, apiVersion }: ApiResource): string {
  return `${plural}.${groupOf(apiVersion)}`;
}

function targetOf({ resource, namespace }: Item): Target {
  return { group: groupOf(resource.apiVersion), resource: resource.plural, namespace };
}
