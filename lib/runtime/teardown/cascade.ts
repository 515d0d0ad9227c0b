import type { KubeObject } from "../kube/types";
import type { KeptClaims, Reference } from "./kept-claims";
import type { Scope } from "./scope";

const GITOPS_KINDS = ["Application", "ApplicationSet", "Kustomization", "HelmRelease"];
const THIS_CLUSTER = /^https:\/\/kubernetes\.default(\.svc(\.cluster\.local)?)?(:443)?\/?$/;

/** The fields of Argo CD's and Flux's objects that say what they deployed, and where. */
export type GitOpsObject = KubeObject<
  { destination?: { server?: string; name?: string }; kubeConfig?: unknown },
  { resources?: Partial<Reference>[]; inventory?: { entries?: { id: string }[] } }
>;

export interface Deployed {
  /** Absent if the object does not say. */
  readonly inventory?: Reference[];
  readonly remote: boolean;
}

export interface Stakes {
  readonly scope: Scope;
  readonly deleteVolumeClaims: boolean;
  readonly kept: KeptClaims;
  /** The kinds in the gitops step's rules. */
  readonly kinds: string[];
  /** Whether any of their objects deploys to another cluster. */
  readonly anyRemote: boolean;
}

export function deployedBy({ spec, status }: GitOpsObject): Deployed {
  const { server, name } = spec?.destination ?? {};
  const remote = !!spec?.kubeConfig || (server ? !THIS_CLUSTER.test(server) : !!name && name !== "in-cluster");
  if (Array.isArray(status?.resources)) {
    const inventory = status.resources.map(({ group = "", kind = "", namespace, name = "" }) => ({
      group,
      kind,
      namespace: namespace || undefined,
      name,
    }));
    return { remote, inventory };
  }
  const entries = status?.inventory?.entries;
  return { remote, inventory: Array.isArray(entries) ? entries.map(({ id }) => fromFluxId(id)) : undefined };
}

/** `namespace_name_group_kind`, where only the name can hold further underscores. */
function fromFluxId(id: string): Reference {
  const [namespace, ...rest] = String(id).split("_");
  const [group = "", kind = ""] = rest.splice(-2);
  return { group, kind, namespace: namespace || undefined, name: rest.join("_") };
}

export function isApplication({ kind }: Reference, kinds: string[]): boolean {
  return GITOPS_KINDS.includes(kind) || kinds.includes(kind);
}

/** Why an object must not be deleted together with what it deployed. Undefined if it may be. */
export function cascadeRisk({ inventory, remote }: Deployed, stakes: Stakes): string | undefined {
  const { scope, kept, deleteVolumeClaims, anyRemote } = stakes;
  if (remote) return "it deploys to another cluster";
  if (deleteVolumeClaims && scope.isEverything && kept.isEmpty && !anyRemote) {
    // Nothing in the cluster has to stay, apart from a volume that no claim uses.
    const volume = inventory?.find(({ kind }) => kind === "PersistentVolume");
    return volume && `it would take PersistentVolume ${volume.name} along`;
  }
  if (!inventory) return "it does not list what it deployed";
  for (const entry of inventory) {
    const name = `${entry.kind} ${entry.namespace ? `${entry.namespace}/` : ""}${entry.name}`;
    if (!scope.coversNamespace(entry.namespace)) return `${name} is outside the drain's scope`;
    if (reachesClaims(entry, stakes)) return `it would take ${name} along`;
  }
  return undefined;
}

function reachesClaims(entry: Reference, { scope, kept, deleteVolumeClaims, kinds }: Stakes): boolean {
  if (kept.includes(entry) || isApplication(entry, kinds)) return true;
  switch (entry.kind) {
    case "PersistentVolume":
      return true;
    case "CustomResourceDefinition":
      return !kept.isEmpty || !scope.isEverything;
    case "PersistentVolumeClaim":
      return !deleteVolumeClaims;
    case "Namespace":
      return !deleteVolumeClaims || scope.named || scope.excludes(entry.name) || kept.hasClaimsIn(entry.name);
    case "StatefulSet":
      return !deleteVolumeClaims;
    default:
      // An operator may delete the claims of its custom resource without owning them.
      return isCustom(entry.group) && kept.hasClaimsIn(entry.namespace);
  }
}

function isCustom(group: string): boolean {
  return group.includes(".") && !group.endsWith(".k8s.io");
}
