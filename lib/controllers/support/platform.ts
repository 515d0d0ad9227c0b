import { IConstruct } from "constructs";
import type { IAksCluster } from "../../aks/types";
import type { IEksCluster } from "../../eks/types";
import type { IGkeCluster } from "../../gke/types";
import { ICluster } from "../..";
import { fail } from "../../util/errors";

export const isEks = (cluster: ICluster): cluster is IEksCluster => cluster.platform === "eks";
export const isAks = (cluster: ICluster): cluster is IAksCluster => cluster.platform === "aks";
export const isGke = (cluster: ICluster): cluster is IGkeCluster => cluster.platform === "gke";

/** The compiler refuses this already, but not in JavaScript or behind a cast. */
export function requireEks(scope: IConstruct, cluster: ICluster): void {
  if (cluster.platform === "eks") return;
  fail(
    scope,
    `It runs only on EKS, but the platform of ${cluster.node.path} is "${cluster.platform}".`,
    "Pass an EksCluster or an ExistingEksCluster.",
  );
}
