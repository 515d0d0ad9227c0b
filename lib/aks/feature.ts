import type { KubernetesCluster, KubernetesClusterConfig } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { DrainRuleInput } from "../protocol/input";
import { checkResourceId } from "../terraform/azure-ids";
import { fail, requireKnown } from "../util/errors";
import { isOpaque } from "../util/tokens";
import { Network } from "./network";
import { Placement } from "./placement";
import { IAksCluster } from "./types";

/** What a feature may build on. Of the cluster, only its stages and its stacks are there yet. */
export interface Foundation {
  readonly cluster: IAksCluster & Construct & { readonly homeScope: Construct };
  readonly placement: Placement;
  /** Undefined where AKS manages it. */
  readonly network?: Network;
  /** The control plane's identity. Undefined when the user assigns its roles. */
  readonly principalId?: string;
}

/** One optional part of a cluster, with its place in the order. */
export interface Feature {
  readonly settings?: Partial<KubernetesClusterConfig>;
  /** What the cluster needs from its first moment to its last, and does not refer to. */
  readonly prerequisites?: TerraformResource[];
  readonly drains?: DrainRuleInput[];
  /** Adds what needs the cluster. In the `cluster` stage, that still precedes every pod of the user's. */
  readonly complete?: (resource: KubernetesCluster) => void;
}

/** Resource IDs under names of the user's choice, which become part of Terraform addresses. */
export function namedIds(scope: Construct, prop: string, ids: Record<string, string> = {}, type?: string): string[][] {
  if (isOpaque(ids)) fail(scope, `${prop} is a token.`, "Name each one; its ID may be a token.");
  for (const [name, id] of Object.entries(ids)) {
    requireKnown(scope, `A name in ${prop}`, name);
    if (type) checkResourceId(scope, `${prop}.${name}`, id, type);
  }
  return Object.entries(ids);
}
