import { Lazy } from "cdktf";
import { IConstruct } from "constructs";
import type { IAksCluster } from "../../aks/types";
import { EksIpFamily, IEksCluster } from "../../eks/types";
import type { IGkeCluster } from "../../gke/types";
import { ICluster } from "../..";
import { fail, warn } from "../../util/errors";
import { at, valueAt, Values } from "./values";

export const LINUX = { "kubernetes.io/os": "linux" };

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

/** Only a warning, because a cluster that moves to Auto Mode needs both until its objects have moved. */
export function warnIfBuiltIn(scope: IConstruct, cluster: IEksCluster, what: string, instead: string): void {
  if (!cluster.autoMode) return;
  warn(scope, `Auto Mode already provides ${what}.`, `Use ${instead}, and remove this once nothing depends on it.`);
}

export function isIpv6(cluster: ICluster): boolean {
  return isEks(cluster) && cluster.ipFamily === EksIpFamily.IPV6;
}

/**
 * For a webhook whose chart has it on 10250, which on Fargate the kubelet holds on the pod's own address. Security groups
 * that limit the control plane usually admit this one, as the load balancer controller has it.
 * On GKE, a port that the user's `own` values have at `path` is opened.
 */
export function webhookPort(cluster: ICluster, own: Values, path: string): Values {
  const port = valueAt(own, path);
  if (isGke(cluster) && typeof port === "number") cluster.addWebhookPort(port);
  return at(path, isEks(cluster) ? 9443 : undefined);
}

/** A load balancer reaches pods on IPv6 or on Fargate only by their own addresses. A profile may be added later. */
export function targetType(cluster: IEksCluster): string {
  return Lazy.stringValue({ produce: () => (isIpv6(cluster) || cluster.hasFargateProfiles ? "ip" : "instance") });
}

/** An `affinity` that requires all of these of a node's labels. */
export function nodeAffinity(...rules: [key: string, operator: "In" | "NotIn", value: string][]): object {
  const matchExpressions = rules.map(([key, operator, value]) => ({ key, operator, values: [value] }));
  return {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
  };
}
